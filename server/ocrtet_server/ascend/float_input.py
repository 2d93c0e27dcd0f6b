"""Make a graph take float32 in place of uint8, since ATC documents only float inputs for ONNX."""

from __future__ import annotations

import onnx
from onnx import TensorProto, helper

from ocrtet.graphs.editor import attribute


def uint8_inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    return [x for x in model.graph.input if x.type.tensor_type.elem_type == TensorProto.UINT8]


def take_floats(model: onnx.ModelProto) -> None:
    """The values stay from 0 to 255, and the inputs keep their names."""
    for tensor in uint8_inputs(model):
        tensor.type.tensor_type.elem_type = TensorProto.FLOAT
        readers = [node for node in model.graph.node if tensor.name in node.input]
        if all(x.op_type == "Cast" and attribute(x, "to", 0) == TensorProto.FLOAT for x in readers):
            for cast in readers:
                cast.op_type = "Identity"
                del cast.attribute[:]
            continue
        narrowed = f"{tensor.name}_as_uint8"
        for node in readers:
            node.input[:] = [narrowed if name == tensor.name else name for name in node.input]
        cast = helper.make_node("Cast", [tensor.name], [narrowed], to=TensorProto.UINT8)
        model.graph.node.insert(0, cast)
