"""Do real people's fits pass their checks? python benchmarks/convergence.py DATA_FOLDER [STUDY ...]

Fits every model that each study allows, with its main formula, at default settings on one core.
"""

import sys
import time
from pathlib import Path

from real_people import MAPS, STUDIES

import whodecides as wd
from whodecides.advice.applicability import why_not
from whodecides.advice.models import REGISTRY
from whodecides.inference.settings import SamplerSettings

CONDITIONS = {
    "pearson2019": "group",
    "schulz2020": "InfoCost",
    "hu2019": None,
    "lu2021": "acc",
    "corvelo2025": "level_name",
    "jaquiery2021": "feedback",
    "zhang2023": "advisor",
    "ferraz2025": None,
    "bansal2021": None,
    "ibrahim2023": None,
}
FILES = STUDIES | {
    "ferraz2025": ("delegation_subset.csv", ("asking",)),
    "bansal2021": ("decisions.csv", ("agreement",)),
    "ibrahim2023": ("results.csv", ("error",)),
}
SHOWN = ["trusted", "restarted", "rhat", "ess_bulk", "ess_tail", "divergences", "chain_length"]


def main(data: Path, studies: list[str]) -> None:
    for study in studies or CONDITIONS:
        file, (response, *_) = FILES[study]
        columns = next(path for maps in MAPS if (path := maps / f"{study}.yaml").exists())
        table = wd.read_trials(data / study / file, columns).table
        for name, model in REGISTRY.get(response, {"constant": None}).items():
            if model is None or not why_not(table, model, named=False):
                started = time.process_time()
                fit = wd.fit(table, name, predict=response, by=CONDITIONS[study], cores=1)
                seconds, row = time.process_time() - started, fit.diagnostics.iloc[0]
                found = " ".join(f"{key} {row[key]:.5g}" for key in SHOWN)
                problem = fit.problem
                estimate = SamplerSettings().seconds(len(table), problem.work, problem.is_smooth)
                cost = f"{seconds:.0f} CPU s (estimated {estimate:.0f})"
                print(f"{study} {name}: {cost}, {found}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
