import re

LAYERS = (
    "cli gym api __init__ __main__",
    "jobs",
    "pyibl",
    "config",
    "questions experiment",
    "report",
    "planning",
    "inference",
    "advice delegation",
    "trials learning",
    "tables",
    "settings",
)


def depth(package):
    return next((n for n, layer in enumerate(LAYERS) if package in layer.split()), len(LAYERS))


def test_imports_point_one_way(root):
    source, upward = root / "src/whodecides", []
    for file in source.rglob("*.py"):
        own = file.relative_to(source).parts[0].removesuffix(".py")
        imported = re.findall(r"(?:from|import) whodecides\.(\w+)", file.read_text("utf-8"))
        upward += [(file.name, other) for other in imported if depth(other) < depth(own)]
    assert not upward
