from pathlib import Path

from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table
from whodecides.planning.recovery_page import TEXT, Recovery

with workflow_job() as job:
    tables, used = {n: read_table(f, TEXT) for n, f in job.input.items()}, job.params.made_with
    section = Recovery(tables, used["advice.participants"], used["advice.trials"]).section()
    section.save_figures(Path(job.output.confusion).parents[1])
    section.save(job.output.section)
