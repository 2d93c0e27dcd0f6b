"""Rewrite a graph's costly layers to compute in 8-bit integers.

Each input channel gets its own quantisation step and offset, which are folded into the weights, so
that a few channels with large values do not cost the others their precision. Every layer's output
stays in float.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import onnx
from onnx import NodeProto, TensorProto

from ocrtet.graphs.editor import Editor, attribute
from ocrtet.tensors import Array

_LEVELS = 255
# Smaller layers take too little time for int8 to matter.
_MIN_CONV_CHANNELS = 16
_MIN_MATMUL_OUTPUTS = 1000


class Ranges(NamedTuple):
    """Statistics of each input channel of a layer, from calibration."""

    low: Array
    high: Array
    mean: Array
    deviation: Array


class _Rounding(NamedTuple):
    """One way to quantise a layer."""

    input_steps: Array
    weight_steps: Array
    weights: Array
    """Integers from -127 to 127."""

    @property
    def kernel(self) -> Array:
        """The float kernel that is equivalent to the quantised one."""
        return np.asarray(self.weights * self.weight_steps / self.input_steps[:, None, None])


def costly_layers(graph: Editor) -> Iterator[NodeProto]:
    """Dense convolutions and wide matrix products. Depthwise convolutions would gain nothing."""
    for node in graph.nodes:
        if node.op_type not in ("Conv", "MatMul") or node.input[1] not in graph.constants:
            continue
        shape = graph.constants[node.input[1]].shape
        if node.op_type == "MatMul":
            if len(shape) == 2 and shape[1] > _MIN_MATMUL_OUTPUTS:
                yield node
        elif len(shape) == 4 and shape[1] >= _MIN_CONV_CHANNELS and shape[1] % 2 == 0:
            yield node


def quantized(model: onnx.ModelProto, ranges: Mapping[str, Ranges]) -> onnx.ModelProto:
    """`ranges` is keyed by the name of a layer's output. Layers without ranges stay in float."""
    graph = Editor(copy.deepcopy(model))
    for node in list(costly_layers(graph)):
        if node.output[0] in ranges:
            _quantize(graph, node, Ranges(*np.asarray(ranges[node.output[0]], np.float64)))
    return graph.build(model.graph.input, model.graph.output)


def _quantize(graph: Editor, node: NodeProto, ranges: Ranges) -> None:
    is_matmul = node.op_type == "MatMul"
    if is_matmul:
        kernel, bias = graph.constants[node.input[1]].T[..., None, None], np.zeros(1)
    else:
        kernel, bias = graph.weights(node)
    low, high, zero = ranges.low, ranges.high, 0
    # Padding must still mean zero in every channel, so a padded layer gets no offsets.
    if is_padded := kernel[0, 0].size > 1 or any(attribute(node, "pads", [])):
        high, zero = (high, 0) if low.min() >= 0 else (np.maximum(high, -low), 128)
        low = -high if zero else np.zeros_like(high)
    rounding = min(_roundings(kernel, high - low), key=lambda x: _noise(x, kernel, ranges))
    offsets = np.zeros_like(low) if is_padded else low
    # Bias correction: subtract what rounding the weights adds to the mean output.
    sums, rounded_sums = kernel.sum(axis=(2, 3)), rounding.kernel.sum(axis=(2, 3))
    bias = bias + rounded_sums @ offsets - (rounded_sums - sums) @ ranges.mean

    along = (-1,) if is_matmul else (1, -1, 1, 1)
    values = graph.add(
        "Mul", node.input[0], graph.constant(1 / rounding.input_steps.reshape(along))
    )
    if offsets.any():
        shift = graph.constant((-offsets / rounding.input_steps).reshape(along))
        values = graph.add("Add", values, shift)
    grid = graph.constant(1), graph.constant(zero, np.uint8)
    values = graph.add("DequantizeLinear", graph.add("QuantizeLinear", values, *grid), *grid)
    whole, steps = rounding.weights, rounding.weight_steps
    if is_matmul:
        whole, steps = whole[..., 0, 0].T, steps.reshape(1, -1)
    weights = graph.add("Cast", graph.constant(whole, np.int8), to=TensorProto.FLOAT)
    node.input[:] = [values, graph.add("Mul", weights, graph.constant(steps))]
    if is_matmul:
        (shifted,) = graph.consumers(node.output[0])
        shifted.input[1] = graph.constant(graph.constants[shifted.input[1]] + bias)
    else:
        node.input.append(graph.constant(bias))


def _roundings(kernel: Array, spans: Array) -> Iterator[_Rounding]:
    """Candidates that trade the precision of inputs for that of weights, as SmoothQuant does."""
    spans = np.maximum(spans, 1e-3 * spans.max())
    norms = np.sqrt(np.square(kernel, dtype=np.float64).sum(axis=(0, 2, 3))) + 1e-9
    for least in np.quantile(spans * norms, np.linspace(0, 1, 11)):
        input_steps = np.clip(least / norms, spans, 4 * spans.max()) / _LEVELS
        scaled = kernel * input_steps[:, None, None]
        # Without VNNI, a CPU adds the products of two neighbouring channels in 16 bits. Keeping
        # each pair's sum in 8 bits rules out overflow, so that every CPU computes the same.
        sizes = np.concatenate([scaled, scaled[:, ::2] + scaled[:, 1::2]], axis=1)
        weight_steps = np.maximum(np.abs(sizes).max(axis=(1, 2, 3), keepdims=True) / 127, 1e-12)
        yield _Rounding(input_steps, weight_steps, np.round(scaled / weight_steps))


def _noise(rounding: _Rounding, kernel: Array, ranges: Ranges) -> float:
    """The variance that rounding adds to the layer's outputs."""
    of_inputs = np.square(kernel).sum(axis=(0, 2, 3)) @ np.square(rounding.input_steps) / 12
    errors = np.square(rounding.kernel - kernel).sum(axis=(0, 2, 3))
    return float(of_inputs + errors @ np.square(ranges.deviation))
