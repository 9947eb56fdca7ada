import pandas as pd

from whodecides.files import read_table
from whodecides.jobs.context import workflow_job
from whodecides.report.planning.power import write_power
from whodecides.settings.fitting import PowerSettings

with workflow_job() as job:
    studies = pd.concat(map(read_table, job.input), ignore_index=True)
    settings = PowerSettings(**job.params.made_with["power"])
    section = write_power(studies, settings, job.output.table, job.output.png)
    section.made_with = job.params.made_with
    section.save(job.output.section)
