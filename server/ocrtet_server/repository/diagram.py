"""An ensemble as a Mermaid flowchart, which reads well as plain text too."""

from __future__ import annotations

from collections import defaultdict

from ocrtet_client import SetupError
from ocrtet_server.repository.models import Model


def draw_ensemble(ensemble: Model) -> str:
    if not ensemble.steps:
        raise SetupError(f"{ensemble.name} is a single model; --diagram draws an ensemble.")
    nodes: list[str] = []
    for step in ensemble.steps:  # a model may be a step more than once
        name = step.model_name
        nodes.append(f"{name}_{len(nodes)}" if name in nodes else name)
    steps = list(zip(nodes, ensemble.steps, strict=True))
    producers = {tensor.name: "request([request])" for tensor in ensemble.config.input}
    producers |= {name: node for node, step in steps for name in step.output_map.values()}
    uses = [(node, name) for node, step in steps for name in sorted(step.input_map.values())]
    uses += [("reply([reply])", tensor.name) for tensor in ensemble.config.output]
    edges = defaultdict(list)
    for consumer, name in uses:
        edges[producers[name], consumer].append(name)
    arrows = [f"  {a} -->|{', '.join(names)}| {b}" for (a, b), names in edges.items()]
    return "\n".join(["flowchart LR", *arrows])
