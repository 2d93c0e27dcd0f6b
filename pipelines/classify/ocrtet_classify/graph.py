"""Build ResNet as an ONNX graph. This imports onnx, so steps must not import it."""

from __future__ import annotations

import json
import shutil
from pathlib import Path

import onnx
from onnx import TensorProto
from onnx.helper import make_tensor_value_info as tensor

from ocrtet.graphs.building import save_graph
from ocrtet.graphs.editor import Editor
from ocrtet.graphs.resnet import add_backbone
from ocrtet.weights.manifest import Entry
from ocrtet.weights.registry import Source
from ocrtet_classify.resnet import GEARS, ResNet, read_resnet


def build(source: Source, folder: Path) -> Entry:
    """The source is a safetensors file, and a Hugging Face config.json that names the classes."""
    names = json.loads(source.more[0].read_bytes())["id2label"]
    labels = [names[str(number)] for number in range(len(names))]
    shutil.copyfile(source.path, folder / "resnet50.safetensors")  # for the torch runtime
    entry = Entry(file="resnet50.onnx", gears=GEARS, labels=labels)
    return save_graph(resnet_graph(read_resnet(source.path)), folder, entry)


def resnet_graph(resnet: ResNet) -> onnx.ModelProto:
    """`INPUT` [n, 3, 224, 224] to the logits `OUTPUT` [n, classes]."""
    graph = Editor()
    x = add_backbone(graph, "INPUT", resnet.backbone)
    x = graph.add("Flatten", graph.add("GlobalAveragePool", x))
    weights, bias = graph.constant(resnet.weights), graph.constant(resnet.bias)
    graph.add("Gemm", x, weights, bias, output="OUTPUT", transB=1)
    return graph.build(
        [tensor("INPUT", TensorProto.FLOAT, ["n", 3, 224, 224])],
        [tensor("OUTPUT", TensorProto.FLOAT, ["n", len(resnet.bias)])],
    )
