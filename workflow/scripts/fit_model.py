from pathlib import Path

from whodecides.jobs.context import workflow_job
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.settings import Dataset, FitSettings
from whodecides.jobs import fit_steps

with workflow_job() as job:
    dataset, settings = Dataset(**job.params.dataset), FitSettings(**job.params.fit)
    table, advice = fit_steps.read_dataset(dataset).table, AdviceSettings(**job.params.advice)
    model, response = job.wildcards.model, job.params.response
    problem = fit_steps.problem_for(table, model, response, dataset, settings, advice)
    write = fit_steps.write_fit if job.rule.endswith("fit_model") else fit_steps.write_forecast
    write(Path(job.output[0]).parent, problem, job.params.seed, settings, job.threads)
