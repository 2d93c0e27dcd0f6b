"""Name each dynamic output axis of a graph with a formula of its input axes, such as `width/8`.

npu_ge finds an output's size by evaluating those names, and exporters write names that it cannot
evaluate. The formulas are found by running the graph at many sizes.
"""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx

from ocrtet import Placement, open_network
from ocrtet.graphs.building import graph_inputs
from ocrtet_client import SetupError
from ocrtet_server.repository.signatures import TensorSpec, run_on_zeros

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_EXPRESSION = re.compile(r"[\w+\-*/() ]+", re.ASCII)
_Sample = tuple[dict[str, int], list[tuple[int, ...]]]
"""The size of each named input axis in one run, and the shapes of that run's outputs."""
_MIN_SAMPLES = 3


def name_axes(model: onnx.ModelProto, inputs: Sequence[TensorSpec]) -> None:
    """`inputs` may fix axes that the file leaves dynamic."""
    names: dict[str, bool] = {}  # the dynamic input axes, and whether each is a batch axis
    for tensor, spec in zip(graph_inputs(model), inputs, strict=True):
        for axis, (dim, size) in enumerate(
            zip(tensor.type.tensor_type.shape.dim, spec.shape, strict=True)
        ):
            if size > 0:
                dim.dim_value = size
                continue
            if not _NAME.fullmatch(dim.dim_param):
                dim.dim_param = f"axis{axis}"
            names[dim.dim_param] = axis == 0
    unnamed = [
        (index, axis, dim)
        for index, tensor in enumerate(model.graph.output)
        for axis, dim in enumerate(tensor.type.tensor_type.shape.dim)
        if dim.dim_value <= 0
        and not (
            _EXPRESSION.fullmatch(dim.dim_param) and set(_NAME.findall(dim.dim_param)) <= set(names)
        )
    ]
    samples = list(_samples(model, inputs, names)) if unnamed else []
    for index, axis, dim in unnamed:
        sizes = [shapes[index][axis] for _, shapes in samples]
        if len(set(sizes)) == 1:
            dim.dim_value = sizes[0]
        elif formula := _formula([given for given, _ in samples], sizes):
            dim.dim_param = formula
        else:
            raise SetupError(
                f"Axis {axis} of {model.graph.output[index].name} follows from no one input axis; "
                "name it with a formula in the export, or fix the shapes with --input."
            )


def _samples(
    model: onnx.ModelProto, inputs: Sequence[TensorSpec], names: dict[str, bool]
) -> Iterator[_Sample]:
    """Output shapes at many input sizes. Sizes that the graph refuses are skipped."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.onnx").write_bytes(model.SerializeToString())
        network = open_network(Path(folder, "model.onnx"), Placement("onnxruntime"))
    successes = 0
    # Many graphs take only multiples of 32. The sizes in between show how the others round.
    for trial, base in enumerate((32, 64, 96, *range(65, 97))):
        given = {
            name: 1 + (trial + place) % 3 if is_batch else base + 32 * (place * (trial + 1) % 4)
            for place, (name, is_batch) in enumerate(names.items())
        }
        dims = [tensor.type.tensor_type.shape.dim for tensor in graph_inputs(model)]
        input_shapes = [[dim.dim_value or given[dim.dim_param] for dim in x] for x in dims]
        try:
            shapes = [output.shape for output in run_on_zeros(network, inputs, input_shapes)]
        except Exception:
            continue
        successes += 1
        yield given, shapes
    if successes < _MIN_SAMPLES:
        raise SetupError("The model does not run at the sizes tried; fix its shapes with --input.")


def _formula(givens: list[dict[str, int]], sizes: list[int]) -> str | None:
    """The simplest of `axis*factor` and `(axis+shift)/factor` that gives all these sizes."""
    for name in givens[0]:
        values = np.array([given[name] for given in givens])
        for factor in range(1, 33):
            if (values * factor == sizes).all():
                return name if factor == 1 else f"{name}*{factor}"
            for shift in sorted(range(-64, 65), key=abs):
                if ((values + shift) // factor == sizes).all():
                    shifted = f"({name}{shift:+})" if shift else name
                    return shifted if factor == 1 else f"{shifted}/{factor}"
    return None
