"""The prepared detector and recogniser: uint8 RGB in, and only what decoding needs out.

Dynamic output axes are named from the input's, as Ascend's npu_ge backend requires.
"""

from __future__ import annotations

import numpy as np
import onnx
from onnx import TensorProto
from onnx.helper import make_tensor_value_info as tensor

from ocrtet.graph_editor import Editor
from ocrtet_client import SetupError
from ocrtet_ocr.gears import LINE_HEIGHT
from ocrtet_ocr.graphs.folding import fold_into_convolutions, upsample_last
from ocrtet_ocr.normalization import Normalization

_GROUP = 128


def prepare_detector(model: onnx.ModelProto, normalization: Normalization) -> onnx.ModelProto:
    """`pixels` [n, h, w, 3] to `text` [n, 1, h, w], the probability of text from 0 to 255."""
    graph = Editor(model)
    fold_into_convolutions(graph)
    upsample_last(graph)
    _take_pixels(graph, normalization)
    levels = graph.add("Mul", graph.output, graph.constant(255))
    graph.add("Cast", levels, output="text", to=TensorProto.UINT8)
    return graph.build(
        [tensor("pixels", TensorProto.UINT8, ["n", "h", "w", 3])],
        [tensor("text", TensorProto.UINT8, ["n", 1, "h", "w"])],
    )


def prepare_recognizer(
    model: onnx.ModelProto, normalization: Normalization, classes: int
) -> onnx.ModelProto:
    """`pixels` [n, 48, w, 3] and `allowed` [n, classes], of 0 or 1, to three values a column.

    `best` is the likeliest allowed class, `confidence` its probability, and `space` the
    probability of the last class, the space.
    """
    graph = Editor(model)
    padding = _pad_classes(graph, classes)
    fold_into_convolutions(graph)
    _take_pixels(graph, normalization)
    mask = graph.add("Cast", "allowed", to=TensorProto.FLOAT)
    mask = graph.add("Pad", mask, graph.integers(0, 0, 0, padding))
    permitted = graph.add("Mul", graph.output, graph.along("Unsqueeze", mask, 1))
    _take_best(graph, permitted, groups=(classes + padding) // _GROUP)
    graph.add("Gather", graph.output, graph.constant(classes - 1, np.int64), output="space", axis=2)
    columns = ["n", "(w+3)/8"]
    return graph.build(
        [
            tensor("pixels", TensorProto.UINT8, ["n", LINE_HEIGHT, "w", 3]),
            tensor("allowed", TensorProto.UINT8, ["n", classes]),
        ],
        [
            tensor("best", TensorProto.INT32, columns),
            tensor("confidence", TensorProto.FLOAT, columns),
            tensor("space", TensorProto.FLOAT, columns),
        ],
    )


def _pad_classes(graph: Editor, classes: int) -> int:
    """Add impossible classes to the last layer until they fill whole groups; say how many."""
    softmax = graph.producer(graph.output)
    shift = softmax and graph.producer(softmax.input[0])
    product = shift and graph.producer(shift.input[0])
    if not (shift and product and product.op_type == "MatMul" and shift.op_type == "Add"):
        raise SetupError("it does not end in a CTC head; use a PP-OCR recognition model")
    weights, bias = graph.constants[product.input[1]], graph.constants[shift.input[1]].reshape(-1)
    if len(bias) != classes:  # a wrong alphabet would read as confident nonsense
        raise SetupError(
            f"it has {len(bias) - 2} characters and its alphabet lists {classes - 2}; "
            "use the character list that it was trained with"
        )
    padding = -classes % _GROUP
    product.input[1] = graph.constant(np.pad(weights, [(0, 0), (0, padding)]))
    shift.input[1] = graph.constant(np.pad(bias, (0, padding), constant_values=-1000))
    return padding


def _take_best(graph: Editor, probabilities: str, groups: int) -> None:
    """Find the best group of classes, then the best class in it.

    One ArgMax over 18,710 classes takes a quarter of the recogniser's time on OpenVINO, whose
    ReduceMax is thirty times faster.
    """

    def best_of(values: str) -> str:
        index = graph.add("ArgMax", values, axis=2, keepdims=0)
        return graph.add("Cast", index, to=TensorProto.INT32)

    grouped = graph.add("Reshape", probabilities, graph.integers(0, 0, groups, _GROUP))
    peaks = graph.along("ReduceMax", grouped, 3, keepdims=0)
    graph.along("ReduceMax", peaks, 2, keepdims=0, output="confidence")
    group = best_of(peaks)
    places = graph.along("Unsqueeze", group, 2, 3)
    places = graph.add("Tile", places, graph.integers(1, 1, 1, _GROUP))
    members = graph.add("GatherElements", grouped, places, axis=2)
    member = best_of(graph.along("Squeeze", members, 2))
    first = graph.add("Mul", group, graph.constant(_GROUP, np.int32))
    graph.add("Add", first, member, output="best")


def _take_pixels(graph: Editor, normalization: Normalization) -> None:
    order = slice(None, None, -1 if normalization.bgr else 1)
    for first in graph.consumers(graph.input):
        if first.op_type != "Conv":
            raise SetupError("it does not begin with a convolution; use a PP-OCR model")
        kernel, bias = graph.weights(first)
        graph.set_weights(first, kernel[:, order], bias)
    mean, deviation = (
        255 * np.reshape(values[order], (1, 3, 1, 1))
        for values in (normalization.mean, normalization.deviation)
    )
    planes = graph.add("Cast", "pixels", to=TensorProto.FLOAT)
    planes = graph.add("Transpose", planes, perm=[0, 3, 1, 2])
    centred = graph.add("Sub", planes, graph.constant(mean))
    graph.add("Mul", centred, graph.constant(1 / deviation), output=graph.input)
