"""The package's imports and names."""

import graphlib
import re
from collections import Counter

import grimp

from tests.conftest import ROOT


def test_no_module_imports_itself_by_any_route():
    """Imports inside functions and for type checking count too."""
    graph = grimp.build_graph("sim", "glove_pi", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)


def test_no_two_classes_have_the_same_name():
    sources = (file.read_text("utf-8") for file in (ROOT / "sim").rglob("*.py"))
    names = Counter(name for source in sources for name in re.findall(r"^class (\w+)", source, re.MULTILINE))
    assert [name for name, count in names.items() if count > 1] == []
