from pathlib import Path

from whodecides.jobs.context import workflow_job
from whodecides.jobs.fit_steps import write_use_config

with workflow_job() as job:
    write_use_config(Path(job.output[0]).parent, job.params.fixed)
