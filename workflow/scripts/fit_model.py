from pathlib import Path

from whodecides.jobs.context import workflow_job
from whodecides.advice.fitting.analysis import Analysis
from whodecides.advice.fitting.files import step_of

with workflow_job() as job:
    analysis = Analysis.of_job(job.params)
    analysis.response = job.params.response or analysis.response
    step = step_of(job.wildcards.model, forecast=job.rule.endswith("forecast_model"))
    analysis.take(step, job.threads).write(Path(job.output[0]).parent)
