"""Write each network's prepared files. These run in a process of their own, and never in a step."""

from __future__ import annotations

from pathlib import Path

import onnx
import yaml

from ocrtet.graphs.building import load_graph, save_graph
from ocrtet.graphs.quantizing import quantized
from ocrtet.system.files import sha256_of
from ocrtet.weights.manifest import Entry
from ocrtet_client import SetupError
from ocrtet_ocr.networks.gears import DETECTOR_GEARS, recognizer_gears
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.networks.ranges import load_ranges
from ocrtet_ocr.networks.recipes import prepare_detector, prepare_recognizer
from ocrtet_ocr.networks.sources import OcrSource


def detector(source: OcrSource, folder: Path) -> Entry:
    graph = prepare_detector(load_graph(source.path), source.normalization)
    return _save(graph, source, folder, Entry(file="detector.onnx", gears=DETECTOR_GEARS))


def recognizer(source: OcrSource, folder: Path) -> Entry:
    model = load_graph(source.path)
    alphabet, accelerator_file = _alphabet(source, model), f"{folder.name}-accelerator.onnx"
    entry = Entry(
        file=f"{folder.name}.onnx",
        gears=recognizer_gears(source.profile),
        npu_gears=recognizer_gears(source.profile, npu=True),
        accelerator_file=accelerator_file,
        labels=alphabet,
        profile=source.profile.model_dump(),
    )
    any_height = set(source.profile.heights) != {LINE_HEIGHT}
    recipe = source.normalization, alphabet, any_height
    plain = prepare_recognizer(load_graph(source.path), *recipe, for_accelerator=True)
    (folder / accelerator_file).write_bytes(plain.SerializeToString())
    graph = prepare_recognizer(model, *recipe)
    return _save(graph, source, folder, entry)


def paddlex_recognizer(source: OcrSource, folder: Path) -> Entry:
    """The published graph, with the `inference.yml` that PaddleX needs to run it."""
    model = load_graph(source.path)
    operations = [
        {"DecodeImage": {"img_mode": "BGR", "channel_first": False}},
        {"RecResizeImg": {"image_shape": [3, LINE_HEIGHT, 320]}},
    ]
    config = {
        "Global": {"model_name": "PP-OCRv4_mobile_rec"},
        "PreProcess": {"transform_ops": operations},
        "PostProcess": {"name": "CTCLabelDecode", "character_dict": _alphabet(source, model)},
    }
    (folder / "paddlex").mkdir()
    (folder / "paddlex/inference.yml").write_text(yaml.safe_dump(config), "ascii")
    entry = Entry(file="paddlex/inference.onnx", gears=[(1, 3, LINE_HEIGHT, 320)])
    return save_graph(model, folder, entry)


def _save(graph: onnx.ModelProto, source: OcrSource, folder: Path, entry: Entry) -> Entry:
    """With its int8 form beside it, if these weights have been calibrated."""
    entry = save_graph(graph, folder, entry)
    if ranges := load_ranges(sha256_of(source.path)):
        entry.int8_file = f"{folder.name}-int8.onnx"
        (folder / entry.int8_file).write_bytes(quantized(graph, ranges).SerializeToString())
    return entry


def _alphabet(source: OcrSource, model: onnx.ModelProto) -> list[str]:
    if source.alphabet:
        return list(source.alphabet)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    if "character" not in metadata:
        raise SetupError("it carries no alphabet; put it in a folder with its inference.yml")
    return str(metadata["character"]).replace("\r\n", "\n").removesuffix("\n").split("\n")
