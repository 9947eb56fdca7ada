"""The people whom `power` assumes: python benchmarks/real_people.py DATA_FOLDER

Fits every built-in model that each real study allows, and rewrites planning/real_people.csv.
DATA_FOLDER has a folder for each study. docs/planning.md says where they come from.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import whodecides as wd
from whodecides._support.streams import stream_key
from whodecides.advice.applicability import why_not
from whodecides.advice.fitting.analysis import problem_of
from whodecides.advice.models import REGISTRY
from whodecides.inference.design.linear import BY_PERSON
from whodecides.inference.fitting import sample
from whodecides.inference.results.posterior import sampling_problems
from whodecides.inference.settings import SamplerSettings
from whodecides.planning.cohorts import TABLE
from whodecides.trials import as_trials

ROOT = Path(__file__).parents[1]
MAPS = (ROOT / "resources/column_maps", ROOT / "tests/trials/maps")
STUDIES = {
    "pearson2019": ("exp1.csv", ("asking", "accuracy")),
    "schulz2020": ("S1_TaskData.csv", ("asking",)),
    "hu2019": ("exp3.csv", ("asking",)),
    "lu2021": ("predictions.csv", ("switching", "agreement", "accuracy")),
    "corvelo2025": ("games.csv", ("switching",)),
    "jaquiery2021": ("dates.csv", ("weight",)),
    "zhang2023": ("responses.csv", ("weight",)),
}


def populations(table: pd.DataFrame, model: Any, seed: int) -> Iterator[dict[str, Any]]:
    """A row for each parameter, or none if the fit fails its checks."""
    posterior = sample(problem_of(table, model, nodes=16), SamplerSettings(), seed)
    print(model.response, model.name, posterior.convergence, flush=True)
    if sampling_problems(posterior.convergence):
        return
    for name in posterior.problem.parameters:
        typical = posterior.typical(name)
        row = {"parameter": name, "typical": typical.mean(), "typical_se": typical.std()}
        for group in posterior.problem.layout.linear[name].groups:
            if group.label == BY_PERSON:
                log_sd = np.log(posterior.sd(group))
                row |= {"log_sd": log_sd.mean(), "log_sd_se": log_sd.std()}
        yield row


def main(data: Path) -> None:
    rows = []
    for study, (file, responses) in STUDIES.items():
        columns = next(path for maps in MAPS if (path := maps / f"{study}.yaml").exists())
        table = as_trials(wd.read_trials(data / study / file, columns).table)
        for model in (model for response in responses for model in REGISTRY[response].values()):
            if not why_not(table, model, named=False):
                what = {"response": model.response, "model": model.name, "study": study}
                rows += [what | row for row in populations(table, model, stream_key(1, study))]
    pd.DataFrame(rows).round(3).to_csv(TABLE, index=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
