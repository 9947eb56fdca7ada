from pathlib import Path

import pandas as pd

from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table, write_table
from whodecides._support.provenance import remove_leftovers
from whodecides.advice.settings import AdviceSettings
from whodecides.planning.power import Power, design_of
from whodecides.planning.settings import PowerSettings

with workflow_job() as job:
    studies, used = pd.concat(map(read_table, job.input), ignore_index=True), job.params.made_with
    settings, advice = PowerSettings(**used["power"]), AdviceSettings(**job.params.advice)
    result = Power(design_of(settings, advice, used["fit.percept_nodes"], used["seed"]), studies)
    write_table(job.output.table, result.tables["power"])
    section = result.section()
    section.save_figures(Path(job.output.png).parent)
    section.save(job.output.section)
    remove_leftovers(Path(job.input[0]).parent.iterdir(), current=job.input)
