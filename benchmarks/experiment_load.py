"""Many participants at once: python benchmarks/experiment_load.py [PEOPLE [TRIALS [SECONDS]]]

Simulated people play a study on a server that this starts on loopback. They all arrive at once,
and think for SECONDS before each reply, on average. The stored table must equal what they sent.
"""

import asyncio
import re
import ssl
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil

from whodecides._support.streams import stream
from whodecides.advice import simulate
from whodecides.config import Config
from whodecides.experiment.building import build_study
from whodecides.experiment.scripted import requests_of
from whodecides.experiment.study import Study
from whodecides.trials import read_trials

TLS = ssl.create_default_context()  # unused, but each client would load one of its own
ANSWERS = ["participant", "trial", "initial", "confidence", "asked", "final"]


async def take_part(study: Study, address: str, trials: pd.DataFrame, think: float) -> list[float]:
    name, waits = trials["participant"].iloc[0], []
    requests, rng = requests_of(study, trials, name), stream(1, "thinking", name)
    path, body = next(requests)
    async with httpx.AsyncClient(
        base_url=address, timeout=60, verify=TLS, trust_env=False
    ) as client:
        await asyncio.sleep(2)  # until every client is set up
        while True:
            sent = time.perf_counter()
            answer = (await client.post(path, json=body)).raise_for_status().json()
            waits.append(time.perf_counter() - sent)
            try:
                path, body = requests.send(answer)
            except StopIteration:
                return waits
            await asyncio.sleep(think * rng.uniform(0.5, 1.5))


async def everybody(study: Study, address: str, people: pd.DataFrame, think: float) -> list:
    sessions = (take_part(study, address, own, think) for _, own in people.groupby("participant"))
    return await asyncio.gather(*sessions)


def main(count: float = 200, trials: float = 20, think: float = 0.7) -> None:
    config = Config().changed(advice={"trials": int(trials)}, experiment={"practice_trials": 0})
    people = simulate("difficulty", participants=int(count), trials=int(trials))
    with tempfile.TemporaryDirectory() as folder:
        study = build_study(Path(folder), config.experiment, config.advice, config.seed)
        command = [sys.executable, "-m", "whodecides", "experiment", "serve", folder, "--port", "0"]
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = re.findall(r"http://\S+", server.stdout.readline())[0]
                started, before = time.perf_counter(), sum(server.cpu_times()[:2])
                waits = asyncio.run(everybody(study, address, people, think))
                seconds, cpu = time.perf_counter() - started, sum(server.cpu_times()[:2]) - before
                mb = server.memory_info().rss / 1e6
            finally:
                server.kill()
        stored = read_trials(Path(folder, "data")).table[ANSWERS]
    pd.testing.assert_frame_equal(stored, read_trials(people).table[ANSWERS])
    replies = sum(map(len, waits))
    print(f"{count:.0f} people, {len(stored):,} trials, all stored as sent; {replies:,} replies")
    print(f"{replies / seconds:.0f} a second, {1000 * cpu / replies:.1f} CPU ms each, {mb:.0f} MB")
    for name, part in (("arrival", slice(1)), ("later replies", slice(1, None))):
        median, high, slowest = 1000 * np.quantile(
            np.concatenate([w[part] for w in waits]), [0.5, 0.99, 1]
        )
        print(
            f"{name}: median {median:.0f} ms, 99 % within {high:.0f} ms, slowest {slowest:.0f} ms"
        )


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
