"""`import whodecides` is quick, and every exported name says how it is used."""

import importlib
import inspect
import re
import subprocess
import sys

import pytest

import whodecides

PACKAGES = [
    "whodecides",
    *(f"whodecides.{n}" for n in ("advice", "choices", "delegation", "learning", "trials")),
]
EXPORTED = [(p, name) for p in PACKAGES for name in importlib.import_module(p).__all__]


def test_importing_it_loads_no_science():
    code = "import sys, whodecides; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "whodecides" in loaded and not {"numpy", "pandas", "pydantic"} & set(loaded.split())
    assert {"read_trials", "describe", "simulate", "fit", "compare"} <= set(dir(whodecides))


@pytest.mark.parametrize(("package", "name"), EXPORTED)
def test_an_exported_name_documents_its_arguments_and_result(package, name):
    found = getattr(importlib.import_module(package), name)
    if not callable(found) or (inspect.isclass(found) and issubclass(found, Exception)):
        return
    text, signature = inspect.getdoc(found), inspect.signature(found)
    if inspect.isclass(found):
        text += inspect.getdoc(found.__init__)
    arguments = [each for each in signature.parameters if not each.startswith("_")]
    if getattr(found, "_is_protocol", False) or name == "UserTable":  # users do not make these
        arguments = []
    assert not [each for each in arguments if not re.search(rf"\b{each}\b", text)]
    if inspect.isfunction(found) and signature.return_annotation not in (None, "None"):
        assert re.search("Returns:|Yields:", text)
