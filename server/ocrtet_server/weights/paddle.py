"""Read PaddlePaddle's exported folders, which hold `inference.onnx` beside `inference.yml`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from ocrtet.system.text_files import read_text
from ocrtet_client import SetupError
from ocrtet_ocr.networks.normalization import Normalization
from ocrtet_ocr.networks.profiles import LINE_HEIGHT, profile_named
from ocrtet_ocr.networks.sources import OcrSource

_ROLES = {"DBPostProcess": "detector", "CTCLabelDecode": "recognizer"}
_IMAGENET: dict[str, Any] = {
    "mean": ["0.485", "0.456", "0.406"],
    "std": ["0.229", "0.224", "0.225"],
}


def find_exports(folder: Path) -> dict[str, OcrSource]:
    """Return the detector and the recogniser in a folder or its subfolders, by role."""
    return by_role(exports_in(folder))


def exports_in(folder: Path) -> list[tuple[str, OcrSource]]:
    """List every export in a folder or its subfolders, with its role."""
    configs = sorted([*folder.glob("inference.yml"), *folder.glob("*/inference.yml")])
    return list(filter(None, map(_read_export, configs)))


def by_role(exports: Iterable[tuple[str, OcrSource]]) -> dict[str, OcrSource]:
    found: dict[str, OcrSource] = {}
    for role, source in exports:
        if role in found:
            raise SetupError(
                f"{found[role].path.parent} and {source.path.parent} are both {role}s; "
                "keep one of them."
            )
        found[role] = source
    return found


def _read_export(path: Path) -> tuple[str, OcrSource] | None:
    try:
        # Everything stays a string: an alphabet holds 1, ~, = and y, which YAML would convert.
        config = yaml.load(read_text(path), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        role = _ROLES.get(config["PostProcess"]["name"])
        if role is None:
            return None
        operations = config.get("PreProcess", {}).get("transform_ops", [])
        steps = {name: values for step in operations for name, values in step.items()}
        alphabet = tuple(config["PostProcess"]["character_dict"]) if role == "recognizer" else None
        model = config.get("Global", {}).get("model_name", path.parent.name)
        height = int(steps.get("RecResizeImg", {}).get("image_shape", [3, LINE_HEIGHT])[1])
        source = OcrSource(
            path.with_suffix(".onnx"),
            model,
            profile=profile_named(model),
            normalization=_normalization(role, steps),
            alphabet=alphabet,
        )
    except KeyError as name:
        raise SetupError(f"{path} lacks {name}; use the file that PaddleOCR exported.") from None
    except (yaml.YAMLError, TypeError, ValueError, AttributeError, IndexError) as error:
        cause = " ".join(str(error).split())
        raise SetupError(
            f"{path} is not a PaddleOCR inference.yml ({cause}); export it again."
        ) from None
    if height != LINE_HEIGHT:
        raise SetupError(f"{path} reads lines {height} pixels high; use PP-OCRv4 or later, at 48.")
    if not source.path.is_file():
        raise SetupError(f"{source.path} is missing; make it with: paddlex --paddle2onnx")
    return role, source


def _normalization(role: str, steps: dict[str, Any]) -> Normalization:
    bgr = (steps.get("DecodeImage") or {}).get("img_mode", "BGR").upper() != "RGB"
    if role == "recognizer":
        return Normalization(bgr=bgr)
    values = _IMAGENET | (steps.get("NormalizeImage") or {})
    top, _, bottom = values.get("scale", "1/255").partition("/")
    scale = 255 * float(top) / float(bottom or 1)
    mean, deviation = (tuple(float(x) / scale for x in values[name]) for name in ("mean", "std"))
    if len(mean) != 3 or len(deviation) != 3 or not all(deviation):
        raise ValueError("mean and std take three numbers each")
    return Normalization(mean, deviation, bgr)
