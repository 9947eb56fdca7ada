from whodecides.files import write_table
from whodecides.inference.fitting import forecast
from whodecides.inference.model_files import blaming, load_model
from whodecides.jobs.context import workflow_job
from whodecides.settings.advice import AdviceSettings
from whodecides.settings.fitting import FitSettings
from whodecides.trials import read_trials

with workflow_job() as job, blaming(job.params.model):
    scores, diagnostics = forecast(
        read_trials(job.input.trials).table,
        load_model(job.params.model),
        by=job.params.dataset["by"],
        seed=job.params.seed,
        settings=FitSettings(**job.params.fit),
        advice=AdviceSettings(**job.params.advice),
        cores=job.threads,
    )
    write_table(job.output.forecast, scores)
    write_table(job.output.forecast_diagnostics, diagnostics)
