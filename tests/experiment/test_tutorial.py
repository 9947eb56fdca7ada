import re
import runpy
import shlex
import shutil

import pandas as pd
import pytest


@pytest.mark.slow
def test_the_tutorial_runs_and_finds_the_planted_effect(root, empty_project, whodecides):
    if not shutil.which("npm"):
        pytest.skip("needs npm, to fetch jsPsych")
    page = (root / "docs/tutorials/study.md").read_text("utf-8")
    for block, name in re.findall(r"^```\w+\n(# (\S+)\n.*?)^```", page, re.M | re.S):
        (empty_project / name).write_text(block, encoding="utf-8")
    for line in "".join(re.findall(r"^```sh\n(.*?)^```", page, re.M | re.S)).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "python":
            runpy.run_path(*arguments)
        elif "serve" not in arguments:
            whodecides(empty_project, *arguments, *["--studies", 2] * ("power" in arguments))
    found = pd.read_csv(empty_project / "fits/coefficients.csv").query("parameter == 'cost'")
    effect = found[found["term"].str.contains("priced")].iloc[0]
    assert effect["low"] < 0.5 < effect["high"]
