"""`trace` against PyIBL, on the phishing study of Singh et al. (2019). `ibl.py` runs this."""

import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyibl

from whodecides.learning import trace

DECAYS = np.arange(10, 301) / 100
MODEL: dict[str, Any] = {
    "noise": 0,
    "temperature": 1,
    "mismatch_penalty": 10,
    "default_utility": 10,
}
_PARTS = "body", "sender", "subject"


def study(folder: Path) -> tuple[str, pd.DataFrame, dict[str, Any]]:
    """We may not distribute its data. Without them, random ones of the same size stand in."""
    if folder.is_dir():
        matrices = dict(np.load(folder / "similarity.npz"))
        return "singh2019", pd.read_csv(folder / "trials.csv"), matrices
    rng, trial = np.random.default_rng(1), np.tile(np.arange(1, 61), 148)
    table = pd.DataFrame({"participant": np.repeat(range(148), 60), "trial": trial}).assign(
        phase=1 + (trial > 10),
        email=rng.integers(241, size=len(trial)),
        choice=rng.choice(["ham", "phishing"], len(trial)),
        outcome=rng.integers(2, size=len(trial)),
    )
    halves = {part: rng.random((241, 241)) / 2 for part in _PARTS}
    return "random data", table, {part: half + half.T for part, half in halves.items()}


def by_pyibl(agent: Any, rows: list[Any], decay: float) -> float:
    agent.reset()
    agent.decay, hits = decay, []
    for phase, email, choice, outcome in rows:
        made = [choice, email, email, email]
        if phase == 1:
            agent.populate([made], outcome)
        else:
            hits.append(agent.choose([[each, *made[1:]] for each in ("ham", "phishing")]) == made)
            agent.respond(outcome, made)
    return float(np.mean(hits))


def tracing_line(folder: Path, people: int) -> str:
    """PyIBL is timed on a sample, with one agent whose cache of similarities is already full."""
    name, table, matrices = study(folder)
    with warnings.catch_warnings(action="ignore"):
        agent = pyibl.Agent(["choice", *_PARTS], **MODEL)
    for part, matrix in matrices.items():
        rows = matrix.tolist()
        agent.similarity(part, lambda a, b, rows=rows: rows[a][b])
    choices, ours, theirs = table.assign(**dict.fromkeys(_PARTS, table["email"])), [], []
    given: dict[str, Any] = MODEL | {
        "similarity": matrices,
        "known": table["phase"] == 1,
        "decay": DECAYS,
    }
    trace(choices, **given)
    for person, own in list(table.groupby("participant"))[:people]:
        started = time.process_time()
        scores = trace(choices, threads=1, **given)
        ours.append(time.process_time() - started)
        rows = own[["phase", "email", "choice", "outcome"]].to_numpy().tolist()
        by_pyibl(agent, rows, 1)
        for row in scores[scores["participant"] == person].iloc[::140].itertuples():
            started = time.process_time()
            agreement = by_pyibl(agent, rows, row.decay)
            theirs.append(time.process_time() - started)
            if abs(agreement - row.agreement) * row.trials > row.ties / 2 + 1e-9:
                raise AssertionError(f"PyIBL differs for {person} at a decay of {row.decay}")
    whole, each = np.median(ours), np.median(theirs)
    return (
        f"Tracing {name}, {len(scores):,} people × decays: {whole:.2f} s. PyIBL takes {each:.3f} s "
        f"for each ({each * len(scores) / whole:,.0f} times)"
    )
