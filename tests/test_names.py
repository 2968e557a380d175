"""One word means one thing, and no module needs a module that needs it."""

import ast
import graphlib
from collections import Counter
from pathlib import Path

import grimp

import engramscope


def test_no_class_name_is_defined_twice():
    modules = (ast.parse(path.read_text("utf-8")) for path in Path(engramscope.__file__).parent.rglob("*.py"))
    names = Counter(node.name for module in modules for node in module.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_modules_import_each_other_even_for_types():
    graph = grimp.build_graph("engramscope", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)
