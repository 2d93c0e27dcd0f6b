"""`make check` holds the layers with import-linter. Within a layer, there may be no circle."""

from graphlib import TopologicalSorter

import grimp

from support.places import ROOT


def test_there_is_no_import_circle():
    packages = [*ROOT.glob("[a-z]*/ocrtet*"), *ROOT.glob("pipelines/*/ocrtet*")]
    graph = grimp.build_graph(*(package.name for package in packages), cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports) > 300
