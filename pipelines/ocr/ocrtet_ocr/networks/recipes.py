"""The prepared detector and recogniser: uint8 RGB in, and only what decoding needs out.

Dynamic output axes are named from the input's, as Ascend's npu_ge backend requires.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import onnx
from onnx import TensorProto
from onnx.helper import make_tensor_value_info as tensor

from ocrtet.graphs.editor import Editor, attribute
from ocrtet.graphs.folding import fold_into_convolutions
from ocrtet_client import SetupError
from ocrtet_ocr.networks.folding import (
    convolve_apart,
    gate_in_one_step,
    upsample_last,
)
from ocrtet_ocr.networks.gears import COLUMN_WIDTH
from ocrtet_ocr.networks.normalization import Normalization
from ocrtet_ocr.networks.profiles import LINE_HEIGHT
from ocrtet_ocr.readings import BLANK, LETTERS

_GROUP = 128
_NEVER = 10_000  # a penalty that fp16 can hold
_LEAST_PROBABILITY = 1e-7  # and a probability


def prepare_detector(model: onnx.ModelProto, normalization: Normalization) -> onnx.ModelProto:
    """`pixels` [n, h, w, 3] to `text` [n, 1, h, w], the probability of text from 0 to 255."""
    graph = Editor(model)
    fold_into_convolutions(graph)
    convolve_apart(graph)
    gate_in_one_step(graph)
    upsample_last(graph)
    _take_pixels(graph, normalization)
    levels = graph.add("Mul", graph.output, graph.constant(255))
    graph.add("Cast", levels, output="text", to=TensorProto.UINT8)
    return graph.build(
        [tensor("pixels", TensorProto.UINT8, ["n", "h", "w", 3])],
        [tensor("text", TensorProto.UINT8, ["n", 1, "h", "w"])],
    )


def prepare_recognizer(
    model: onnx.ModelProto,
    normalization: Normalization,
    alphabet: Sequence[str],
    any_height: bool = True,
    for_accelerator: bool = False,
) -> onnx.ModelProto:
    """`pixels` [n, h, w, 3] and `allowed` [n, classes], of 0 or 1, to a few values a column.

    `best` is the likeliest allowed class, `confidence` its probability among the allowed.
    `latin` holds the probabilities of the blank, of each of `LETTERS` and of the space.
    """
    graph, classes = Editor(model), len(alphabet) + 2
    padding = _GROUP - classes % _GROUP
    logits = _padded_logits(graph, classes, padding) or _logarithms(graph, model, classes, padding)
    fold_into_convolutions(graph)
    convolve_apart(graph)
    if any_height:
        _take_any_height(graph)
    _take_pixels(graph, normalization)
    mask = graph.add("Cast", "allowed", to=TensorProto.FLOAT)
    mask = graph.add("Pad", mask, graph.integers(0, 0, 0, padding))
    penalty = graph.add("Mul", graph.add("Sub", mask, graph.constant(1)), graph.constant(_NEVER))
    permitted = graph.add("Add", logits, graph.along("Unsqueeze", penalty, 1))
    labels = {letter: label for label, letter in enumerate(alphabet, 1)}
    # A letter that the alphabet lacks gets the first class of the padding.
    latin = [BLANK, *(labels.get(letter, classes) for letter in LETTERS), classes - 1]
    if for_accelerator:
        _reduce_plainly(graph, permitted, latin)
    else:
        _reduce_in_groups(graph, permitted, latin, groups=(classes + padding) // _GROUP)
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


def _padded_logits(graph: Editor, classes: int, padding: int) -> str | None:
    """Add classes, never allowed, to the last layer until they fill whole groups."""
    softmax = graph.producer(graph.output)
    shift = softmax and graph.producer(softmax.input[0])
    product = shift and graph.producer(shift.input[0])
    if not (shift and product and product.op_type == "MatMul" and shift.op_type == "Add"):
        return None
    if not {product.input[1], shift.input[1]} <= graph.constants.keys():
        return None
    weights, bias = graph.constants[product.input[1]], graph.constants[shift.input[1]].reshape(-1)
    _check_classes(len(bias), classes)
    product.input[1] = graph.constant(np.pad(weights, [(0, 0), (0, padding)]))
    shift.input[1] = graph.constant(np.pad(bias, (0, padding)))
    return str(shift.output[0])


def _logarithms(graph: Editor, model: onnx.ModelProto, classes: int, padding: int) -> str:
    """The same from the probabilities, for a head that is built in some other way."""
    import onnxruntime

    line = np.zeros((1, 3, LINE_HEIGHT, 320), np.float32)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    output = session.run(None, {graph.input: line})[0]
    if output.shape[:-1] != (1, 320 // COLUMN_WIDTH) or not np.allclose(
        output.sum(axis=-1), 1, 0.01
    ):
        raise SetupError("it does not end in a CTC head; use a PP-OCR recognition model")
    _check_classes(output.shape[-1], classes)
    padded = graph.add("Pad", graph.output, graph.integers(0, 0, 0, 0, 0, padding))
    return graph.add("Log", graph.add("Add", padded, graph.constant(_LEAST_PROBABILITY)))


def _check_classes(found: int, classes: int) -> None:
    if found != classes:  # a wrong alphabet would read as confident nonsense
        raise SetupError(
            f"it has {found - 2} characters and its alphabet lists {classes - 2}; "
            "use the character list that it was trained with"
        )


def _reduce_plainly(graph: Editor, logits: str, latin: Sequence[int]) -> None:
    """Only along the last axis. On any other, an NPU hands GatherElements to its slow AI CPU."""
    probabilities = graph.add("Softmax", logits, axis=2)
    best = graph.add("ArgMax", logits, axis=2, keepdims=0)
    graph.add("Cast", best, output="best", to=TensorProto.INT32)
    graph.along("ReduceMax", probabilities, 2, keepdims=0, output="confidence")
    graph.add("Gather", probabilities, graph.integers(*latin), axis=2, output="latin")


def _reduce_in_groups(graph: Editor, logits: str, latin: Sequence[int], groups: int) -> None:
    """Find the best group of classes, then the best class in it.

    Softmax and ArgMax over 18,710 classes take a third of the recogniser's time on OpenVINO, and
    ReduceMax next to none. The probabilities are normalised over the best group's members and
    the other groups' peaks, which is all the mass that matters.
    """

    def best_of(values: str) -> str:
        return graph.add("Cast", graph.add("ArgMax", values, axis=2), to=TensorProto.INT32)

    def weights(values: str) -> str:
        return graph.add("Exp", graph.add("Sub", values, top))

    def in_same_precision(values: str, count: int) -> str:
        # OpenVINO runs all that follows the last MatMul in f32, and would widen every logit first.
        return graph.add("MatMul", values, graph.constant(np.eye(count)))

    grouped = graph.add("Reshape", logits, graph.integers(0, 0, groups, _GROUP))
    peaks = in_same_precision(graph.along("ReduceMax", grouped, 3, keepdims=0), groups)
    top, group = graph.along("ReduceMax", peaks, 2), best_of(peaks)
    places = graph.add("Tile", graph.along("Unsqueeze", group, 3), graph.integers(1, 1, 1, _GROUP))
    members = graph.along("Squeeze", graph.add("GatherElements", grouped, places, axis=2), 2)
    members = in_same_precision(members, _GROUP)
    first = graph.add("Mul", group, graph.constant(_GROUP, np.int32))
    graph.along("Squeeze", graph.add("Add", first, best_of(members)), 2, output="best")

    both = graph.along("ReduceSum", weights(graph.add("Concat", peaks, members, axis=2)), 2)
    total = graph.add("Sub", both, graph.constant(1))  # the best class is in there twice
    graph.along("Squeeze", graph.add("Div", graph.constant(1), total), 2, output="confidence")
    chosen = in_same_precision(
        graph.add("Gather", logits, graph.integers(*latin), axis=2), len(latin)
    )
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
    firsts = graph.consumers(graph.input)
    in_kernels = all(x.op_type == "Conv" and x.input[1] in graph.constants for x in firsts)
    for first in firsts if in_kernels else []:
        kernel, bias = graph.weights(first)
        graph.set_weights(first, kernel[:, order], bias)
    mean, deviation = (
        255 * np.reshape(values[order], (1, 3, 1, 1))
        for values in (normalization.mean, normalization.deviation)
    )
    planes = graph.add("Cast", "pixels", to=TensorProto.FLOAT)
    planes = graph.add("Transpose", planes, perm=[0, 3, 1, 2])
    centred = graph.add("Sub", planes, graph.constant(mean))
    scaled = graph.add(
        "Mul", centred, graph.constant(1 / deviation), output=graph.input * in_kernels
    )
    if not in_kernels:
        graph.add("Gather", scaled, graph.integers(*range(3)[order]), axis=1, output=graph.input)
