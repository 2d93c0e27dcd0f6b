"""Take the weights out of an ONNX graph, so that many sessions can share one copy on a GPU.

They become inputs of the graph, which the optimiser never rewrites. ONNX Runtime's own
`add_initializer` matches by name, and would put back the old value of a rewritten constant.

This is the only place where a step imports onnx, and with it protobuf. That is safe here, because
the cuda runtime is never used together with CANN, which pins another version of protobuf.
"""

from __future__ import annotations

import math

import onnx
from onnx import TensorProto, helper, numpy_helper

from ocrtet.tensors import Array

_MIN_VALUES = 1024  # smaller constants stay, since fusing operators depends on them


def without_weights(graph_file: bytes) -> tuple[bytes, dict[str, Array]]:
    """Return the graph without its weights, and the weights by the names of their new inputs."""
    model = onnx.load_from_string(graph_file)
    graph, weights = model.graph, {}
    declared = {tensor.name for tensor in graph.input}

    def take(name: str, tensor: TensorProto) -> bool:
        is_float = tensor.data_type in (TensorProto.FLOAT, TensorProto.FLOAT16)
        if not is_float or math.prod(tensor.dims) < _MIN_VALUES:
            return False
        weights[name] = numpy_helper.to_array(tensor)
        if name not in declared:
            graph.input.append(helper.make_tensor_value_info(name, tensor.data_type, tensor.dims))
        return True

    for index, tensor in reversed(list(enumerate(graph.initializer))):
        if take(tensor.name, tensor):
            del graph.initializer[index]
    for index, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "Constant" and take(node.output[0], node.attribute[0].t):
            del graph.node[index]
    return model.SerializeToString(), weights
