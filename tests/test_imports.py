"""Imports run one way, between the files and folders of every folder. Those in functions or for types count too."""

import ast
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = (ROOT / "labelgraph", ROOT / "models/labelgraph_models", ROOT / "cli/labelgraph_cli")
# A notebook asks the graph itself for its picture. This import runs only then.
EXCEPTIONS = {(("labelgraph", "graph", "label_graph"), ("labelgraph", "views", "drawing"))}


def modules_of(packages):
    """`{the parts of a module's name: its file}`."""
    files = ((package, file) for package in packages for file in sorted(package.rglob("*.py")))
    return {file.relative_to(package.parent).with_suffix("").parts: file for package, file in files}


def names_imported(module, file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = module[: -node.level] if node.level else ()
            origin = node.module.split(".") if node.module else []
            yield from ((*start, *origin, alias.name) for alias in node.names)


def module_holding(name, modules):
    candidates = (name, (*name, "__init__"), name[:-1], (*name[:-1], "__init__"))
    return next((candidate for candidate in candidates if candidate in modules), None)


def circles(packages):
    """One circle for each folder whose own files and subfolders have one."""
    modules = modules_of(packages)
    needs = defaultdict(lambda: defaultdict(set))
    for module, file in modules.items():
        for needed in {module_holding(name, modules) for name in names_imported(module, file)} - {None, module}:
            if (module, needed) in EXCEPTIONS:
                continue
            depth = next(n for n, (own, other) in enumerate(zip(module, needed, strict=False)) if own != other)
            needs[module[:depth]][module[depth]].add(needed[depth])
    found = []
    for folder, graph in needs.items():
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            found.append(f"{'/'.join(folder)}: {' imports '.join(reversed(error.args[1]))}")
    return found


@pytest.fixture(scope="module")
def project_circles():
    return circles(PACKAGES)


def test_the_packages_the_core_and_the_commands_import_one_way(project_circles):
    assert [circle for circle in project_circles if not circle.startswith("labelgraph_models")] == []


def test_the_models_import_one_way(project_circles):
    assert [circle for circle in project_circles if circle.startswith("labelgraph_models")] == []


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "import top.b", "b.py": "def late():\n    from top.a import name"},
        {"a.py": "from . import b", "b.py": "if TYPE_CHECKING:\n    from .a import Name"},
        {"a/x.py": "from top.b.x import name", "a/y.py": "", "b/x.py": "", "b/y.py": "from top.a import y"},
        {"__init__.py": "from top.a import name", "a.py": "from top import other"},
    ],
)
def test_a_circle_is_found(tmp_path, files):
    for name, text in files.items():
        (tmp_path / "top" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "top" / name).write_text(text)
    assert len(circles([tmp_path / "top"])) == 1
