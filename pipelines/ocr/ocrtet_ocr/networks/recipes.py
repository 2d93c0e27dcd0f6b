"""The prepared detector and recogniser: uint8 RGB in, and only what decoding needs out.

Dynamic output axes are named from the input's, as Ascend's npu_ge backend requires.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import onnx
from onnx import TensorProto
from onnx.helper import make_tensor_value_info as tensor

from ocrtet.graph_editor import Editor, attribute
from ocrtet_client import SetupError
from ocrtet_ocr.networks.folding import fold_into_convolutions, upsample_last
from ocrtet_ocr.networks.normalization import Normalization
from ocrtet_ocr.readings import BLANK, LETTERS

_GROUP = 128
_NEVER = 10_000  # a penalty that fp16 can hold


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
    model: onnx.ModelProto, normalization: Normalization, alphabet: Sequence[str]
) -> onnx.ModelProto:
    """`pixels` [n, h, w, 3] and `allowed` [n, classes], of 0 or 1, to a few values a column.

    `best` is the likeliest allowed class, `confidence` its probability among the allowed.
    `latin` holds the probabilities of the blank, of each of `LETTERS` and of the space.
    """
    graph, classes = Editor(model), len(alphabet) + 2
    logits, padding = _padded_logits(graph, classes)
    fold_into_convolutions(graph)
    _take_any_height(graph)
    _take_pixels(graph, normalization)
    mask = graph.add("Cast", "allowed", to=TensorProto.FLOAT)
    mask = graph.add("Pad", mask, graph.integers(0, 0, 0, padding))
    penalty = graph.add("Mul", graph.add("Sub", mask, graph.constant(1)), graph.constant(_NEVER))
    permitted = graph.add("Add", logits, graph.along("Unsqueeze", penalty, 1))
    labels = {letter: label for label, letter in enumerate(alphabet, 1)}
    # A letter that the alphabet lacks gets the first class of the padding.
    latin = [BLANK, *(labels.get(letter, classes) for letter in LETTERS), classes - 1]
    _reduce_classes(graph, permitted, latin, groups=(classes + padding) // _GROUP)
    columns = ["n", "(w+3)/8"]
    return graph.build(
        [
            tensor("pixels", TensorProto.UINT8, ["n", "h", "w", 3]),
            tensor("allowed", TensorProto.UINT8, ["n", classes]),
        ],
        [
            tensor("best", TensorProto.INT32, columns),
            tensor("confidence", TensorProto.FLOAT, columns),
            tensor("latin", TensorProto.FLOAT, [*columns, len(latin)]),
        ],
    )


def _padded_logits(graph: Editor, classes: int) -> tuple[str, int]:
    """Add classes, never allowed, to the last layer until they fill whole groups; count them."""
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
    padding = _GROUP - classes % _GROUP
    product.input[1] = graph.constant(np.pad(weights, [(0, 0), (0, padding)]))
    shift.input[1] = graph.constant(np.pad(bias, (0, padding)))
    return shift.output[0], padding


def _reduce_classes(graph: Editor, logits: str, latin: Sequence[int], groups: int) -> None:
    """Find the best group of classes, then the best class in it.

    Softmax and ArgMax over 18,710 classes take a third of the recogniser's time on OpenVINO, and
    ReduceMax next to none. The probabilities are normalised over the best group's members and
    the other groups' peaks, which is all the mass that matters.
    """

    def best_of(values: str) -> str:
        return graph.add("Cast", graph.add("ArgMax", values, axis=2), to=TensorProto.INT32)

    def weights(values: str) -> str:
        return graph.add("Exp", graph.add("Sub", values, top))

    def fenced(values: str, count: int) -> str:
        # OpenVINO runs all that follows the last MatMul in f32, and would widen every logit first.
        return graph.add("MatMul", values, graph.constant(np.eye(count)))

    grouped = graph.add("Reshape", logits, graph.integers(0, 0, groups, _GROUP))
    peaks = fenced(graph.along("ReduceMax", grouped, 3, keepdims=0), groups)
    top, group = graph.along("ReduceMax", peaks, 2), best_of(peaks)
    places = graph.add("Tile", graph.along("Unsqueeze", group, 3), graph.integers(1, 1, 1, _GROUP))
    members = graph.along("Squeeze", graph.add("GatherElements", grouped, places, axis=2), 2)
    members = fenced(members, _GROUP)
    first = graph.add("Mul", group, graph.constant(_GROUP, np.int32))
    graph.along("Squeeze", graph.add("Add", first, best_of(members)), 2, output="best")

    both = graph.along("ReduceSum", weights(graph.add("Concat", peaks, members, axis=2)), 2)
    total = graph.add("Sub", both, graph.constant(1))  # the best class is in there twice
    graph.along("Squeeze", graph.add("Div", graph.constant(1), total), 2, output="confidence")
    chosen = fenced(graph.add("Gather", logits, graph.integers(*latin), axis=2), len(latin))
    graph.add("Div", weights(chosen), total, output="latin")


def _take_any_height(graph: Editor) -> None:
    """The export averages exactly three rows. Training averaged all of them, at several heights."""
    for pool in graph.nodes:
        if pool.op_type == "AveragePool" and attribute(pool, "kernel_shape", None) == [3, 2]:
            graph.remove(pool)
            row = graph.along("ReduceMean", pool.input[0], 2)
            graph.add(
                "AveragePool", row, output=pool.output[0], kernel_shape=[1, 2], strides=[1, 2]
            )
            return
    raise SetupError("it is not built like the recognisers of PP-OCRv4 and later; use one of those")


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
