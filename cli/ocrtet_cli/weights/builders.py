"""Write one network's prepared files."""

from __future__ import annotations

import json
import shutil
from pathlib import Path

import onnx

from ocrtet.manifest import Entry
from ocrtet_classify import resnet
from ocrtet_classify.graph import resnet_graph
from ocrtet_cli.weights.paddle import Source, recognizer_config
from ocrtet_client import SetupError
from ocrtet_ocr.gears import CPU_GEARS, LINE_HEIGHT, gears_for
from ocrtet_ocr.graphs.recipes import prepare_detector, prepare_recognizer


def build(name: str, source: Source, labels_file: Path | None, folder: Path) -> Entry:
    folder.mkdir()
    try:
        if labels_file:
            return _classifier(name, source.path, labels_file, folder)
        model = onnx.load_from_string(source.path.read_bytes())
        if not model.graph.node:
            raise ValueError("it holds no graph")
        if name == "detector":
            graph = prepare_detector(model, source.normalization)
            return _saved(graph, folder, Entry(file="detector.onnx", gears=CPU_GEARS[name]))
        alphabet = list(source.alphabet or _own_alphabet(model))
        if name == "recognizer":
            graph = prepare_recognizer(model, source.normalization, alphabet)
            gears = gears_for(name, source.model, CPU_GEARS)
            entry = Entry(file="recognizer.onnx", gears=gears, labels=alphabet)
            return _saved(graph, folder, entry)
        (folder / "paddlex").mkdir()
        (folder / "paddlex/inference.yml").write_bytes(recognizer_config(alphabet))
        entry = Entry(file="paddlex/inference.onnx", gears=[(1, 3, LINE_HEIGHT, 320)])
        return _saved(model, folder, entry)
    except OSError:
        raise
    except SetupError as error:
        raise SetupError(f"Cannot use {source.path} as the {name}: {error}.") from None
    except Exception as error:
        raise SetupError(
            f"{source.path} is damaged, or is no {name} ({error}); fetch or export it again."
        ) from None


def _own_alphabet(model: onnx.ModelProto) -> list[str]:
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    if "character" not in metadata:
        raise SetupError("it carries no alphabet; put it in a folder with its inference.yml")
    return str(metadata["character"]).replace("\r\n", "\n").removesuffix("\n").split("\n")


def _classifier(name: str, weights: Path, labels_file: Path, folder: Path) -> Entry:
    names = json.loads(labels_file.read_bytes())["id2label"]
    labels = [names[str(number)] for number in range(len(names))]
    shutil.copyfile(weights, folder / f"{name}.safetensors")  # for the torch runtime
    entry = Entry(file=f"{name}.onnx", gears=resnet.GEARS, labels=labels)
    return _saved(resnet_graph(resnet.read_resnet(weights)), folder, entry)


def _saved(model: onnx.ModelProto, folder: Path, entry: Entry) -> Entry:
    (folder / entry.file).write_bytes(model.SerializeToString())
    entry.inputs = [tensor.name for tensor in model.graph.input]
    entry.outputs = [tensor.name for tensor in model.graph.output]
    return entry
