"""How often is a printed finding false? python benchmarks/calibration.py [--share 0.1] [PART ...]

Each study of calibration_studies.py is fitted with the formula that a newcomer would type, and
judged by the sentences of the summary. Results are kept as they come, so the same command resumes.
It exits with 1 if a rate is beyond its limit.
"""

import argparse
import inspect
import json
import re
import sys
from functools import partial
from pathlib import Path
from typing import Any

import calibration_studies as studies
import pandas as pd
from scipy.stats import binom

import whodecides as wd
from whodecides._support.fingerprint import fingerprint
from whodecides._support.processes import in_parallel, usable_cores
from whodecides._support.progress import progress
from whodecides._support.streams import stream
from whodecides.inference.page.effects import effect_sections
from whodecides.inference.results.scoring import behind

SHORT_CHAINS = {"chains": 2, "tune": 150, "draws": 500, "target_accept": 0.8, "second_try": 0}
RIVALS = ("constant", "stay", "softmax", "delta")
NULL_STUDIES, EFFECT_STUDIES, VERDICT_STUDIES = {"constant": 200, "softmax": 100}, 60, 40
VERDICTS = {"sceptical": ("costly", "borderline"), "winner": ("constant", "softmax")}
_OPENING = re.compile(r"^(?:The main effect|The interaction|There is no finding).*?\. ", re.M)
Task = tuple[str, str, int]
"""The part, the kind of study, and its number."""


def _effect_study(task: Task, options: dict[str, Any]) -> dict[str, Any]:
    design, is_null = studies.DESIGNS[task[0]], task[1] == "null"
    parameter, truth = design.typed.split()[0], 0 if is_null else design.effect
    table = design.simulate(stream(1, *task), truth)
    options = options | {"predict": design.predict}

    def interval(fit: wd.Fit) -> tuple[float, float]:
        row = fit.coefficients[fit.coefficients["parameter"] == parameter].iloc[-1]
        return row["low"], row["high"]

    try:
        fit = wd.fit(table, design.model, formulas=design.typed, **options)
    except wd.InputError as error:
        if "do not follow a line" not in str(error):
            raise
        return {"stopped": True, "clear": [False]}
    (effects,) = effect_sections(fit.joined)  # the summary's sentences, without all its figures
    verdicts = _OPENING.findall("\n".join(effects.findings))
    wanted = f"`{parameter}`" * design.elsewhere
    low, high = interval(fit)
    found = {
        "clear": ["is clear" in text and wanted in text for text in verdicts],
        "withheld": any("no finding" in text for text in verdicts),
        "covered": bool(low < truth < high),
    }
    if not is_null:
        true = wd.fit(table, design.model, formulas=design.true, as_written=True, **options)
        found["true_model"] = bool(interval(true)[0] > 0)
    return found


def run(task: Task, full_chains: bool) -> dict[str, Any]:
    """One study. `clear` has an entry for each claim that the summary could make."""
    part, kind, number = task
    options: dict[str, Any] = {"seed": number, "cores": 1}
    options["settings"] = {"sampler": {} if full_chains else SHORT_CHAINS}
    if part == "sceptical":
        table = studies.unsceptical(stream(1, *task), kind == "borderline")
        found = {"clear": ["These people start out" in wd.fit(table, "prior", **options).summary()]}
    elif part == "winner":
        table = studies.steady_or_learning(stream(1, *task), kind == "softmax")
        comparison = wd.compare([wd.fit(table, model, **options) for model in RIVALS])
        # Stricter than the report, which names no winner while another rival is close.
        found = {"clear": [kind in set(comparison.loc[behind(comparison), "model"])]}
    else:
        found = _effect_study(task, options)
    return {"part": part, "kind": kind, "number": number} | found


def tasks_of(parts: list[str], share: float) -> list[Task]:
    """In an order that keeps every part at the same share of its studies."""
    counts = {(p, kind): VERDICT_STUDIES for p, kinds in VERDICTS.items() for kind in kinds}
    for name, design in studies.DESIGNS.items():
        counts |= {(name, "null"): NULL_STUDIES[design.model], (name, "effect"): EFFECT_STUDIES}
    found = [
        (*key, number)
        for key, count in counts.items()
        for number in range(1, max(round(share * count), 1) + 1)
        if key[0] in parts
    ]
    return sorted(found, key=lambda task: task[2] / counts[task[:2]])


def most_false(count: int) -> int:
    """What a true rate of 5 % exceeds less than once in a hundred runs: 18 of 200, 11 of 100."""
    return int(binom.ppf(0.99, count, 0.05))


def report(rows: pd.DataFrame, whole: bool) -> list[str]:
    """Print the table, and return the limits that are broken."""
    rows = rows.reindex(
        columns=[*rows.columns.union(["true_model", "covered", "stopped", "withheld"])]
    )
    table, broken = [], []
    for (part, kind), own in rows[rows["kind"] != "effect"].groupby(["part", "kind"], sort=False):
        claims = pd.DataFrame(own["clear"].tolist())
        row = {"design": part if kind == "null" else f"{part}: {kind}", "studies": len(own)}
        row["false"] = " ".join(map(str, claims.sum()))
        broken += [f"false findings in {part}"] * bool(claims.sum().max() > most_false(len(own)))
        if len(real := rows[(rows["part"] == part) & (rows["kind"] == "effect")]):
            power, best = real["clear"].str[-1].mean(), real["true_model"].astype(float).mean()
            row |= {"with effect": len(real), "covered": real["covered"].astype(float).mean()}
            row |= {"power": power, "true model": best}
            broken += [f"power in {part}"] * bool(whole and power < best - 0.1 - 1e-9)
        table.append(row)
    print(pd.DataFrame(table).round(2).to_string(index=False, na_rep=""))
    claims = rows.loc[rows["kind"] == "null", "clear"].explode().astype(int)
    covered = rows.loc[rows["kind"] == "effect", "covered"].dropna().astype(int)
    if len(claims):
        print(f"False findings: {claims.sum()} of {len(claims)} ({100 * claims.mean():.1f} %).")
        print(f"Covered: {covered.sum()} of {len(covered)} ({100 * covered.mean():.1f} %).")
        print(f"Stopped at a true line: {rows['stopped'].count()}.", end=" ")
        print(f"Withheld for a misfit: {rows['withheld'].sum():.0f}.")
        too_many = claims.mean() > 0.06 if whole else claims.sum() > most_false(len(claims))
        missed = len(covered) - covered.sum()
        off = not 0.92 <= covered.mean() <= 0.98 if whole else missed > most_false(len(covered))
        broken += ["false findings, pooled"] * bool(too_many) + ["coverage"] * bool(off)
    return broken


def main() -> None:
    known = [*studies.DESIGNS, *VERDICTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"Of {', '.join(known)}. By default, all.")
    parser.add_argument("--share", type=float, default=1, help="Of the studies to run.")
    parser.add_argument("--cores", type=int, default=usable_cores())
    parser.add_argument("--full-chains", action="store_true", help="Sample as `fit` does.")
    parser.add_argument("--out", type=Path, default=Path("out/calibration"))
    given = parser.parse_args()
    if unknown := set(given.parts) - set(known):
        parser.error(f"there is no part {min(unknown)}")
    sources = [Path(str(file)) for file in (inspect.getfile(wd.fit), studies.__file__, __file__)]
    kept = given.out / f"{fingerprint(*sources)}-{given.full_chains}.jsonl"
    kept.parent.mkdir(parents=True, exist_ok=True)
    kept.touch()
    lines = kept.read_text().splitlines(keepends=True)
    rows = [json.loads(line) for line in lines if line.endswith("}\n") and line.count("{") == 1]
    done = {(row["part"], row["kind"], row["number"]): row for row in rows}
    tasks = tasks_of(given.parts or known, given.share)
    left = [task for task in tasks if task not in done]
    with progress("Studies", len(left)) as advance:
        for task, row in in_parallel(
            partial(run, full_chains=given.full_chains), left, given.cores
        ):
            done[task] = row
            with kept.open("a") as file:
                file.write(json.dumps(row) + "\n")
            advance(1)
    if broken := report(pd.DataFrame(done[task] for task in tasks), given.share >= 1):
        sys.exit(f"Beyond the limit: {'; '.join(broken)}.")


if __name__ == "__main__":
    main()
