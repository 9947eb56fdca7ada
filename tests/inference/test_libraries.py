"""Fits reach nutpie as machine code, or say why they cannot."""

import tomllib
from dataclasses import dataclass

import pytest
from nutpie import compile_pymc

from whodecides import InputError, simulate
from whodecides.inference.libraries import NUTPIE_VERSIONS, nutpie
from whodecides.inference.sampling.nuts import Sampler
from whodecides.inference.sampling.target import Density, Target
from whodecides.inference.settings import SamplerSettings


@pytest.fixture
def sampler(problem_of):
    problem = problem_of(simulate("constant", participants=4, trials=20), "constant")
    return Sampler(Target(problem), SamplerSettings(tune=100, draws=100, second_try=0), cores=2)


def test_fits_take_the_fast_path(sampler, monkeypatch):
    runs, through_python, sample = [], [], nutpie.sample

    def watched(model, **options):
        runs.append((type(model), options["cores"]))
        return sample(model, **options)

    monkeypatch.setattr(nutpie, "sample", watched)
    monkeypatch.setattr(Density, "at", lambda *arguments, **_: through_python.append(arguments))
    assert sampler.sample(1).some(50).std(axis=0).min() > 0
    assert set(runs) == {(compile_pymc.CompiledPyMCModel, 2)}
    assert not through_python


def test_a_nutpie_that_we_do_not_know_is_refused(sampler, monkeypatch, root):
    @dataclass(frozen=True, kw_only=True)
    class Later(compile_pymc.CompiledPyMCModel):
        one_more: int

    monkeypatch.setattr(compile_pymc, "CompiledPyMCModel", Later)
    with pytest.raises(InputError, match=f'one_more.*pip install "{NUTPIE_VERSIONS}"'):
        sampler.sample(1)
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    assert NUTPIE_VERSIONS in project["dependencies"]
