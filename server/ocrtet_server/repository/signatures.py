"""Find a model file's inputs and outputs, from the file itself or from the user's flags."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from tritonclient.utils import np_to_triton_dtype, triton_to_np_dtype

from ocrtet import Array, Network, Placement, Shape, open_network
from ocrtet.graphs.building import graph_inputs
from ocrtet.runtimes.devices.ascend import missing_for_om
from ocrtet_client import SetupError

_PROBE_SIZES = ((2, 64), (3, 96))  # the batch size, and the size of other dynamic axes


@dataclass(frozen=True, slots=True)
class TensorSpec:
    name: str
    dtype: str
    """Triton's name for it, such as FP32."""
    shape: Shape
    """With the batch axis; -1 where any size will do."""

    @property
    def data_type(self) -> str:
        return "TYPE_STRING" if self.dtype == "BYTES" else f"TYPE_{self.dtype}"


@dataclass(frozen=True, slots=True)
class Signature:
    inputs: list[TensorSpec]
    outputs: list[TensorSpec]


def _parse_spec(text: str) -> TensorSpec:
    try:
        name, dtype, sizes = text.rsplit(":", 2)
        shape = tuple(map(int, sizes.strip("[]").split(",")))
        dtype = dtype.upper().removeprefix("TYPE_")
        if name and triton_to_np_dtype(dtype) and all(size > 0 or size == -1 for size in shape):
            return TensorSpec(name, dtype, shape)
    except ValueError:
        pass
    raise SetupError(
        f"Write a tensor as NAME:TYPE:DIMS, as in pixels:FP32:-1,3,224,224, not {text!r}."
    )


def read_signature(path: Path, inputs: Sequence[str], outputs: Sequence[str]) -> Signature:
    """`inputs` and `outputs` are the user's flags; an output may be a bare name."""
    given = list(map(_parse_spec, inputs))
    if given and outputs and all(":" in text for text in outputs):
        return Signature(given, list(map(_parse_spec, outputs)))
    if path.suffix == ".onnx":
        found = onnx_signature(load_onnx(path))
    elif path.suffix == ".om" and not missing_for_om():
        found = _om_signature(path)
    elif path.suffix in (".pt", ".pth") and given:
        found = Signature(given, _torch_outputs(path, given))
    else:
        flags = "--input" if path.suffix in (".pt", ".pth") else "--input and --output"
        raise SetupError(
            f"The tensors of {path.name} cannot be read from it here; give each with {flags}, "
            "as in --input pixels:FP32:-1,3,224,224."
        )
    if len(outputs) not in (0, len(found.outputs)) or len(given) not in (0, len(found.inputs)):
        raise SetupError(
            f"{path.name} has {len(found.inputs)} inputs and {len(found.outputs)} outputs; "
            "name all of a kind, or none."
        )
    named = [
        _parse_spec(text) if ":" in text else replace(spec, name=text)
        for spec, text in zip(found.outputs, outputs, strict=False)
    ]
    return Signature(given or found.inputs, named or found.outputs)


def load_onnx(path: Path) -> onnx.ModelProto:
    """Load it with any external weights, so that it can be saved as one file."""
    try:
        model = onnx.load(path)
        if not model.graph.output:
            raise ValueError("it holds no graph")
        return model
    except Exception as error:
        raise SetupError(f"{path} is not a whole ONNX model ({error}); export it again.") from None


def onnx_signature(model: onnx.ModelProto) -> Signature:
    def spec(value: onnx.ValueInfoProto) -> TensorSpec:
        tensor = value.type.tensor_type
        if not tensor.shape.dim:
            raise SetupError(
                f"The file gives {value.name} no shape; give them all by --input and --output."
            )
        dtype = np_to_triton_dtype(onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
        return TensorSpec(
            value.name, dtype, tuple(max(dim.dim_value, 0) or -1 for dim in tensor.shape.dim)
        )

    return Signature(list(map(spec, graph_inputs(model))), list(map(spec, model.graph.output)))


def run_on_zeros(
    network: Network, inputs: Sequence[TensorSpec], shapes: Sequence[Sequence[int]]
) -> list[Array]:
    pairs = zip(inputs, shapes, strict=True)
    return network.run(*(np.zeros(shape, triton_to_np_dtype(spec.dtype)) for spec, shape in pairs))


def _torch_outputs(path: Path, inputs: Sequence[TensorSpec]) -> list[TensorSpec]:
    """TorchScript declares no shapes, so run it at two sizes. An axis that changes is dynamic."""
    try:
        network = open_network(path, Placement())
    except RuntimeError as error:
        raise SetupError(
            f"{path} is not TorchScript ({str(error).split('. ')[0]}); save it with torch.jit.save."
        ) from None
    runs = []
    for batch, other in _PROBE_SIZES:
        shapes = [
            [size if size > 0 else other if axis else batch for axis, size in enumerate(spec.shape)]
            for spec in inputs
        ]
        try:
            runs.append(run_on_zeros(network, inputs, shapes))
        except Exception as error:
            cause = str(error).strip().rpartition("\n")[2]
            raise SetupError(
                f"The model fails on inputs of shapes {shapes} ({cause}); correct --input, "
                "or give each --output in full."
            ) from None
    outputs = []
    for index, (first, second) in enumerate(zip(*runs, strict=True)):
        shape = tuple(a if a == b else -1 for a, b in zip(first.shape, second.shape, strict=True))
        dtype = np_to_triton_dtype(first.dtype)
        outputs.append(TensorSpec(f"output_{index}", dtype, shape or (1,)))
    return outputs


def _om_signature(path: Path) -> Signature:
    from ocrtet.runtimes.om import DTYPES, open_session

    def spec(tensor: Any) -> TensorSpec:
        name = tensor.name.rpartition(":")[2]  # ATC names an output node:index:name
        dtype = np_to_triton_dtype(np.dtype(DTYPES[int(tensor.datatype)]))
        return TensorSpec(name, dtype, tuple(tensor.shape))

    session = open_session(path, 0)
    inputs, outputs = list(map(spec, session.get_inputs())), list(map(spec, session.get_outputs()))
    session.free_resource()
    # Outputs are described at the largest gear, which does not say which of their axes vary. If
    # only the batch size varies in the input, assume the same of them. Otherwise any axis may.
    dynamic = [axis for axis, size in enumerate(inputs[0].shape) if size < 0]
    if dynamic == [0]:
        outputs = [replace(x, shape=(-1, *x.shape[1:])) if x.shape else x for x in outputs]
    elif dynamic:
        outputs = [replace(x, shape=(-1,) * len(x.shape)) for x in outputs]
    return Signature(inputs, outputs)
