"""The design that the folders show. CI's import linter holds the layers."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import bayes_judgment

SOURCES = sorted(Path(bayes_judgment.__file__).parent.rglob("*.py"))


def test_no_imports_form_a_circle_even_deferred_ones():
    graph = grimp.build_graph("bayes_judgment", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(SOURCES)


def test_no_two_classes_share_a_name():
    nodes = [node for path in SOURCES for node in ast.parse(path.read_text("utf-8")).body]
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
