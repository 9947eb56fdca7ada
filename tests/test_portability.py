"""What can be checked on one system of running on the others."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

from whodecides.jobs.supervision import quoted_for_the_shell

UNIX_ONLY = {"fcntl", "grp", "posix", "pty", "pwd", "resource", "syslog", "termios", "tty"}


def imported(root, nodes):
    for file in [*root.glob("src/**/*.py"), *root.glob("workflow/scripts/*.py")]:
        for node in nodes(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (each.name.partition(".")[0] for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_no_module_needs_unix_to_be_imported(root):
    assert not UNIX_ONLY & set(imported(root, lambda tree: tree.body))


def test_all_that_is_imported_is_declared(root):
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    lists = project["dependencies"], *project["optional-dependencies"].values()
    declared = {re.match(r"[\w-]+", line)[0].lower() for lines in lists for line in lines}
    foreign = set(imported(root, ast.walk)) - sys.stdlib_module_names
    providers = {
        name: {each.lower().replace("_", "-") for each in packages}
        for name, packages in packages_distributions().items()
    }
    assert {n for n in foreign if not declared & providers.get(n, {n})} == {"whodecides"}


@pytest.mark.parametrize(
    ("platform", "path", "quoted"),
    [
        ("win32", r"C:\venv\python.exe", r"C:\venv\python.exe"),
        ("win32", r"C:\my venv\python.exe", r'"C:\my venv\python.exe"'),
        ("linux", "/my venv/python", "'/my venv/python'"),
    ],
)
def test_python_is_quoted_for_each_systems_shell(platform, path, quoted):
    assert quoted_for_the_shell(path, platform) == quoted
