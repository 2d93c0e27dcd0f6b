"""Name a graph's open output axes from its input's.

npu_ge sizes each output by evaluating those names, and exporters write ones that it cannot.
"""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
from tritonclient.utils import triton_to_np_dtype

from ocrtet import Placement, open_network
from ocrtet_client import SetupError
from ocrtet_server.repository.signatures import Spec, onnx_inputs

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_EXPRESSION = re.compile(r"[\w+\-*/() ]+", re.ASCII)
_Sample = tuple[dict[str, int], list[tuple[int, ...]]]


def name_axes(model: onnx.ModelProto, inputs: Sequence[Spec]) -> None:
    """`inputs` may fix axes that the file leaves open."""
    names: dict[str, bool] = {}  # whether it is a batch axis
    for tensor, spec in zip(onnx_inputs(model), inputs, strict=True):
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
    model: onnx.ModelProto, inputs: Sequence[Spec], names: dict[str, bool]
) -> Iterator[_Sample]:
    """Output shapes at many input sizes. Sizes that the graph refuses are passed over."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.onnx").write_bytes(model.SerializeToString())
        network = open_network(Path(folder, "model.onnx"), Placement("onnxruntime"))
    successes = 0
    for trial, base in enumerate((32, 64, 96, *range(65, 97))):
        given = {
            name: 1 + (trial + place) % 3 if is_batch else base + 32 * (place * (trial + 1) % 4)
            for place, (name, is_batch) in enumerate(names.items())
        }
        arrays = [
            np.zeros(
                [
                    dim.dim_value or given[dim.dim_param]
                    for dim in tensor.type.tensor_type.shape.dim
                ],
                triton_to_np_dtype(spec.dtype),
            )
            for tensor, spec in zip(onnx_inputs(model), inputs, strict=True)
        ]
        try:
            shapes = [output.shape for output in network.run(*arrays)]
        except Exception:
            continue
        successes += 1
        yield given, shapes
    if successes < 3:
        raise SetupError("The model does not run at the sizes tried; fix its shapes with --input.")


def _formula(givens: list[dict[str, int]], sizes: list[int]) -> str | None:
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
