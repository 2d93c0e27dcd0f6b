"""Imports point down the table in docs/architecture.md, and no modules import one another."""

import ast
from graphlib import TopologicalSorter

from support.places import ROOT

LAYERS = ["ocrtet_cli", "ocrtet_server", "ocrtet_gateway", "ocrtet_structure", "ocrtet_ocr", "ocrtet_classify", "ocrtet_document", "ocrtet", "ocrtet_client"]  # fmt: skip
PACKAGES = [*ROOT.glob("[a-z]*/ocrtet*"), *ROOT.glob("pipelines/*/ocrtet*")]
MODULES = {
    ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for package in PACKAGES
    for path in package.rglob("*.py")
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in MODULES)
        elif isinstance(node, ast.ImportFrom) and node.module in MODULES:
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


def test_imports_point_down():
    assert sorted(package.name for package in PACKAGES) == sorted(LAYERS)
    rank = {name: LAYERS.index(name.partition(".")[0]) for name in MODULES}
    upward = [(a, b) for a, path in MODULES.items() for b in imports(path) if rank[b] < rank[a]]
    assert upward == []


def test_there_is_no_import_circle():
    graph = {name: set(imports(path)) for name, path in MODULES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)
