"""Each family against bambi: python benchmarks/families.py IBRAHIM_FOLDER PYTHON_WITH_BAMBI

Both sample with nutpie, on one core, at their own default settings. The figure is the lowest bulk
ESS of a coefficient or SD for each CPU second, from the table to the posterior, less imports.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from whodecides.advice.fitting.analysis import problem_of
from whodecides.advice.fitting.outcomes import outcome_model
from whodecides.inference.results.convergence import convergence
from whodecides.inference.sampling.nuts import Sampler
from whodecides.inference.sampling.target import Target
from whodecides.inference.settings import Question, SamplerSettings
from whodecides.trials import as_trials

CROSSED = "treatment + (1 | participant) + (1 | item)"
BAMBI = """
import sys, time, arviz, bambi, nutpie, pandas
file, formula, family = sys.argv[1:]
data = pandas.read_csv(file)
if family == "cumulative":
    data["y"] = pandas.Categorical(data["y"], ordered=True)
started = time.process_time()
model = bambi.Model(formula, data, family=family)
trace = model.fit(chains=4, cores=1, inference_method="nutpie", random_seed=1, progressbar=False)
seconds = time.process_time() - started
ess = [each for name, each in arviz.ess(trace).items() if "|" not in name or "sigma" in name]
print(min(float(each.min()) for each in ess), seconds)
"""


def ours(table: pd.DataFrame, terms: str, family: str) -> tuple[float, float]:
    started = time.process_time()
    question = Question.of(None, formulas=f"bias ~ {terms}", as_written=True, family=family)
    problem = problem_of(table, outcome_model(table, question, "y"), question)
    draws = Sampler(Target(problem), SamplerSettings()).sample(1).draws
    seconds = time.process_time() - started
    return convergence(draws[..., : problem.layout.population])[1].min(), seconds


def main(folder: Path, python: str, families: list[str]) -> None:
    rows = pd.read_csv(folder / "results.csv").drop_duplicates(["session_id", "task_order"])
    names = {"session_id": "participant", "task_order": "trial", "defendant_id": "item"}
    rows = rows.rename(columns=names).assign(treatment="t" + rows["treatment"].astype(str), asked=1)
    error = (rows["participant_score"] - 10 * rows["actual_outcome"]).abs()
    rating = pd.read_csv(folder / "participants.csv").set_index("session_id")["confidence"]
    rated = rows.assign(y=rows["participant"].map(rating)).drop_duplicates("participant")
    cases = {
        "ordinal": (rated, "treatment", "y", "cumulative"),
        "normal": (rows.assign(y=error), CROSSED, "y", "gaussian"),
        "lognormal": (rows.assign(y=error + 1), CROSSED, "log(y)", "gaussian"),
        "binary": (rows.assign(y=np.where(error < 5, 1, 0)), CROSSED, "y", "bernoulli"),
    }
    for family in families or cases:
        table, terms, response, theirs = cases[family]
        ess, seconds = ours(as_trials(table), terms, family)
        with tempfile.TemporaryDirectory() as place:
            table.to_csv(file := Path(place, "table.csv"))
            command = [python, "-c", BAMBI, str(file), f"{response} ~ {terms}", theirs]
            done = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
        rival, took = map(float, done.stdout.split()[-2:])
        ratio = ess / seconds / (rival / took)
        print(
            f"{family}: ours {ess:.0f} in {seconds:.0f} s, bambi {rival:.0f} in {took:.0f} s, "
            f"{ratio:.1f} times",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
