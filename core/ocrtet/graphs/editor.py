"""Add, remove and rewire the nodes of an ONNX graph."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from ocrtet.tensors import Array

# The opset from which each operator takes its axes as an input, and no longer as an attribute.
_AXES_BECAME_INPUTS = {
    "Squeeze": 13,
    "Unsqueeze": 13,
    "ReduceMax": 18,
    "ReduceMean": 18,
    "ReduceSum": 13,
}
_OLDEST_OPSET = 11  # the first with GatherElements, and the first that ATC takes


class Editor:
    """A graph as a list of nodes and a table of constants, free of Constant and Identity nodes."""

    def __init__(self, model: onnx.ModelProto | None = None) -> None:
        self.opset = _OLDEST_OPSET
        self.constants: dict[str, Array] = {}
        self.nodes: list[NodeProto] = []
        self._numbers = itertools.count()
        if model is not None:
            self._read(model)

    def _read(self, model: onnx.ModelProto) -> None:
        self.opset = next(o.version for o in model.opset_import if o.domain in ("", "ai.onnx"))
        if self.opset < _OLDEST_OPSET:
            self.opset = _OLDEST_OPSET
            model = onnx.version_converter.convert_version(model, self.opset)
        self.constants = {t.name: numpy_helper.to_array(t) for t in model.graph.initializer}
        # A graph that was edited before has generated names already, so go on from the highest.
        names = [*self.constants, *(node.name for node in model.graph.node)]
        taken = [int(name.rpartition("_")[2]) for name in names if name.startswith("ocrtet_")]
        self._numbers = itertools.count(max(taken, default=-1) + 1)
        alias: dict[str, str] = {}
        for node in model.graph.node:
            node.input[:] = [alias.get(name, name) for name in node.input]
            if node.op_type == "Identity":
                alias[node.output[0]] = node.input[0]
            elif node.op_type == "Constant" and node.attribute[0].name == "value":
                self.constants[node.output[0]] = numpy_helper.to_array(node.attribute[0].t)
            else:
                self.nodes.append(node)
        self.input = next(t.name for t in model.graph.input if t.name not in self.constants)
        self.output = alias.get(model.graph.output[0].name, model.graph.output[0].name)

    def constant(self, value: Any, dtype: type = np.float32) -> str:
        name = f"ocrtet_constant_{next(self._numbers)}"
        self.constants[name] = np.asarray(value, dtype)
        return name

    def integers(self, *values: int) -> str:
        return self.constant(values, np.int64)

    def add(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        """Add a node and return the name of its output."""
        name = f"ocrtet_{operator}_{next(self._numbers)}"
        self.nodes.append(helper.make_node(operator, inputs, [output or name], name, **attributes))
        return output or name

    def along(self, operator: str, tensor: str, *axes: int, **attributes: Any) -> str:
        """Add a node that takes `axes`, in the way that this graph's opset wants them."""
        if self.opset < _AXES_BECAME_INPUTS[operator]:
            return self.add(operator, tensor, axes=axes, **attributes)
        return self.add(operator, tensor, self.integers(*axes), **attributes)

    def remove(self, *nodes: NodeProto) -> None:
        self.nodes = [node for node in self.nodes if not any(node is gone for gone in nodes)]

    def producer(self, tensor: str) -> NodeProto | None:
        return next((node for node in self.nodes if tensor in node.output), None)

    def consumers(self, tensor: str) -> list[NodeProto]:
        return [node for node in self.nodes if tensor in node.input]

    def follower(self, node: NodeProto) -> NodeProto | None:
        """The one node that reads this node's output, if there is only one."""
        readers = self.consumers(node.output[0])
        return readers[0] if len(readers) == 1 else None

    def weights(self, convolution: NodeProto) -> tuple[Array, Array]:
        """A convolution's kernel and bias."""
        kernel = self.constants[convolution.input[1]]
        if len(convolution.input) > 2:
            return kernel, self.constants[convolution.input[2]]
        return kernel, np.zeros(kernel.shape[convolution.op_type == "ConvTranspose"], np.float32)

    def set_weights(self, convolution: NodeProto, kernel: Array, bias: Array) -> None:
        convolution.input[1:] = [self.constant(kernel), self.constant(bias)]

    def build(
        self, inputs: Sequence[onnx.ValueInfoProto], outputs: Sequence[onnx.ValueInfoProto]
    ) -> onnx.ModelProto:
        """The model that computes `outputs`, without unused nodes and constants."""
        producers = {name: i for i, node in enumerate(self.nodes) for name in node.output}
        sources: dict[int, list[int]] = {}
        pending = [producers[tensor.name] for tensor in outputs]
        while pending:
            if (index := pending.pop()) not in sources:
                sources[index] = [producers[n] for n in self.nodes[index].input if n in producers]
                pending += sources[index]
        ordered = [self.nodes[index] for index in TopologicalSorter(sources).static_order()]
        used = {name for node in ordered for name in node.input}
        constants = [
            numpy_helper.from_array(value, name)
            for name, value in self.constants.items()
            if name in used
        ]
        graph = helper.make_graph(ordered, "ocrtet", inputs, outputs, constants)
        opsets = [helper.make_opsetid("", self.opset)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        onnx.checker.check_model(model)
        return model


def attribute(node: NodeProto, name: str, default: Any) -> Any:
    return next((helper.get_attribute_value(a) for a in node.attribute if a.name == name), default)
