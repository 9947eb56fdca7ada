import ast
import graphlib

import pytest

LAYERS = (
    "cli gym saved __init__ __main__",
    "jobs",
    "pyibl",
    "config",
    "papers experiment",
    "planning",
    "advice choices delegation",
    "inference",
    "trials learning",
    "tables report",
    "_support",
)


@pytest.fixture(scope="module")
def imports(root):
    """Each module's imports of ours, those inside functions too."""
    files = {
        ".".join(file.relative_to(root / "src").with_suffix("").parts).removesuffix(
            ".__init__"
        ): file
        for file in (root / "src").rglob("*.py")
    }
    return {
        module: {
            full if (full := f"{node.module}.{each.name}") in files else node.module
            for node in ast.walk(ast.parse(file.read_bytes()))
            if isinstance(node, ast.ImportFrom) and node.module.startswith("whodecides")
            for each in node.names
        }
        for module, file in files.items()
    }


def package(module):
    return [*module.split("."), "__init__"][1]


def test_a_package_imports_only_from_lower_layers(imports):
    depth = {name: number for number, layer in enumerate(LAYERS) for name in layer.split()}
    pairs = [(own, other) for own, others in imports.items() for other in others]
    assert not [pair for pair in pairs if depth[package(pair[1])] < depth[package(pair[0])]]


def test_there_is_no_import_circle(imports):
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)
