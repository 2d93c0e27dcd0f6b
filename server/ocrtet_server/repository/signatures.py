"""A model file's inputs and outputs: read from the file where its format has them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
from tritonclient.utils import np_to_triton_dtype, triton_to_np_dtype

from ocrtet import Network, Placement, Shape, open_network
from ocrtet.runtimes.devices.ascend import missing_for_om
from ocrtet_client import SetupError

_PROBE_SIZES = ((2, 64), (3, 96))  # for the first axis, and for the others


@dataclass(frozen=True, slots=True)
class Spec:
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
    inputs: list[Spec]
    outputs: list[Spec]


def parse_spec(text: str) -> Spec:
    try:
        name, dtype, sizes = text.rsplit(":", 2)
        shape = tuple(map(int, sizes.strip("[]").split(",")))
        dtype = dtype.upper().removeprefix("TYPE_")
        if name and triton_to_np_dtype(dtype) and all(size > 0 or size == -1 for size in shape):
            return Spec(name, dtype, shape)
    except ValueError:
        pass
    raise SetupError(
        f"Write a tensor as NAME:TYPE:DIMS, as in pixels:FP32:-1,3,224,224, not {text!r}."
    )


def read_signature(path: Path, inputs: Sequence[str], outputs: Sequence[str]) -> Signature:
    """`inputs` and `outputs` are the user's flags; an output may be a bare name."""
    given = list(map(parse_spec, inputs))
    if given and outputs and all(":" in text for text in outputs):
        return Signature(given, list(map(parse_spec, outputs)))
    if path.suffix == ".onnx":
        found = onnx_signature(load_onnx(path))
    elif path.suffix == ".om" and not missing_for_om():
        found = _om_signature(path)
    elif path.suffix in (".pt", ".pth") and given:
        found = Signature(given, probe_outputs(_open(path), given))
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
        parse_spec(text) if ":" in text else replace(spec, name=text)
        for spec, text in zip(found.outputs, outputs, strict=False)
    ]
    return Signature(given or found.inputs, named or found.outputs)


def load_onnx(path: Path) -> onnx.ModelProto:
    """With any external weights taken in, so that the model is one file."""
    try:
        model = onnx.load(path)
        if not model.graph.output:
            raise ValueError("it holds no graph")
        return model
    except Exception as error:
        raise SetupError(f"{path} is not a whole ONNX model ({error}); export it again.") from None


def onnx_inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    constants = {tensor.name for tensor in model.graph.initializer}
    return [tensor for tensor in model.graph.input if tensor.name not in constants]


def onnx_signature(model: onnx.ModelProto) -> Signature:
    def spec(value: onnx.ValueInfoProto) -> Spec:
        tensor = value.type.tensor_type
        if not tensor.shape.dim:
            raise SetupError(
                f"The file gives {value.name} no shape; give them all by --input and --output."
            )
        dtype = np_to_triton_dtype(onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
        return Spec(
            value.name, dtype, tuple(max(dim.dim_value, 0) or -1 for dim in tensor.shape.dim)
        )

    return Signature(list(map(spec, onnx_inputs(model))), list(map(spec, model.graph.output)))


def probe_outputs(network: Network, inputs: Sequence[Spec]) -> list[Spec]:
    """Run on zeros at two sizes: an output axis that changes is open."""
    runs = []
    for batch, other in _PROBE_SIZES:
        shapes = [
            [s if s > 0 else other if axis else batch for axis, s in enumerate(x.shape)]
            for x in inputs
        ]
        arrays = [
            np.zeros(s, triton_to_np_dtype(x.dtype)) for s, x in zip(shapes, inputs, strict=True)
        ]
        try:
            runs.append(network.run(*arrays))
        except Exception as error:
            cause = str(error).strip().rpartition("\n")[2]
            raise SetupError(
                f"The model fails on inputs of shapes {shapes} ({cause}); correct --input, "
                "or give each --output in full."
            ) from None
    return [
        Spec(
            f"output_{index}",
            np_to_triton_dtype(first.dtype),
            tuple(a if a == b else -1 for a, b in zip(first.shape, second.shape, strict=True))
            or (1,),
        )
        for index, (first, second) in enumerate(zip(*runs, strict=True))
    ]


def _open(path: Path) -> Network:
    try:
        return open_network(path, Placement())
    except RuntimeError as error:
        raise SetupError(
            f"{path} is not TorchScript ({str(error).split('. ')[0]}); save it with torch.jit.save."
        ) from None


def _om_signature(path: Path) -> Signature:
    from ocrtet.runtimes.om import DTYPES, open_session

    session = open_session(path, 0)
    inputs, outputs = (
        [
            # ATC names an output node:index:name.
            Spec(
                x.name.rpartition(":")[2],
                np_to_triton_dtype(np.dtype(DTYPES[int(x.datatype)])),
                tuple(x.shape),
            )
            for x in tensors
        ]
        for tensors in (session.get_inputs(), session.get_outputs())
    )
    session.free_resource()
    # An output is described at the largest gear, which does not say which of its axes follow.
    axes = [axis for axis, size in enumerate(inputs[0].shape) if size < 0]
    opened = [
        replace(
            x,
            shape=tuple(
                -1 if axes and (axes != [0] or axis == 0) else size
                for axis, size in enumerate(x.shape)
            ),
        )
        for x in outputs
    ]
    return Signature(inputs, opened)
