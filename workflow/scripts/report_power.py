from pathlib import Path

import pandas as pd

from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table
from whodecides._support.provenance import remove_leftovers
from whodecides.advice.settings import AdviceSettings
from whodecides.planning.power import plan_of
from whodecides.planning.power_page import write_power
from whodecides.planning.settings import PowerSettings

with workflow_job() as job:
    studies, used = pd.concat(map(read_table, job.input), ignore_index=True), job.params.made_with
    settings, advice = PowerSettings(**used["power"]), AdviceSettings(**job.params.advice)
    plan = plan_of(settings, advice, used["fit.percept_nodes"], used["seed"])
    section = write_power(studies, plan, job.output.table, job.output.png)
    section.save(job.output.section, job.params.made_with)
    remove_leftovers(Path(job.input[0]).parent.iterdir(), current=job.input)
