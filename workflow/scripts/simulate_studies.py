import pandas as pd

from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_table
from whodecides._support.progress import progress
from whodecides.advice.settings import AdviceSettings
from whodecides.planning.power import plan_of
from whodecides.planning.settings import PowerSettings

with workflow_job() as job:
    settings, advice = PowerSettings(**job.params.power), AdviceSettings(**job.params.advice)
    plan = plan_of(settings, advice, job.params.percept_nodes, job.params.seed)
    plan.check()
    studies, tables = range(int(job.wildcards.first), int(job.wildcards.last) + 1), []
    with progress("Studies", len(studies)) as advance:
        for study in studies:
            tables.append(plan.run(study))
            advance(1)
    write_table(job.output[0], pd.concat(tables))
