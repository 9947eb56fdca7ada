from pathlib import Path

from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_text
from whodecides.advice.fitting.use import use_config
from whodecides.advice.settings import USE_MODEL
from whodecides.inference.results.together import Estimates

with workflow_job() as job:
    found = Estimates.read(USE_MODEL, list(map(Path, job.input)))
    write_text(job.output[0], use_config(found, job.params.fixed))
