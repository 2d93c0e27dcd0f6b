"""The catalogue's OCR files, each from whichever of its two publishers can supply it."""

from __future__ import annotations

from collections.abc import Sequence

from ocrtet.registry import HubFile
from ocrtet_client import SetupError
from ocrtet_ocr.networks.sources import OcrSource
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.catalogue import EXPORTS, SPARE_EXPORTS, Export
from ocrtet_server.weights.download import cached
from ocrtet_server.weights.locating import file_in, locate
from ocrtet_server.weights.paddle import find_exports


def published(files: Sequence[HubFile], config: WeightsConfig) -> list[OcrSource]:
    """Their `model` and `profile` are the caller's to fill in."""
    # Together, so that an error names all that is missing.
    plain = [file for file in files if file not in EXPORTS | SPARE_EXPORTS]
    paths = dict(zip(plain, locate(plain, config), strict=True))
    return [OcrSource(paths[x], "") if x in paths else _either(x, config) for x in files]


def _either(file: HubFile, config: WeightsConfig) -> OcrSource:
    """The file itself or PaddlePaddle's export: what is at hand, and else what a hub gives."""
    cache, export = config.cache / "weights", (EXPORTS | SPARE_EXPORTS)[file]
    forms: list[HubFile | Export] = [export, file] if file in EXPORTS else [file, export]
    if file_in(config.weights_dir, file) or file_in(cache, file):
        forms = [file]
    elif all((cache / part.name).is_file() for part in export):
        forms = [export, file]
    errors = []
    for form in forms:
        try:
            if isinstance(form, HubFile):
                return OcrSource(locate([form], config)[0], "")
            (source,) = find_exports(cached(form, cache)[0].parent).values()
            return source
        except SetupError as error:
            errors.append(error)
    raise errors[0]
