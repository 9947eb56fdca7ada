from whodecides.files import write_table
from whodecides.inference.fitting import fit_model
from whodecides.inference.model_files import blaming
from whodecides.inference.stored import save_posterior
from whodecides.jobs.context import workflow_job
from whodecides.report.fitting.names import MODEL_TABLES
from whodecides.settings.advice import AdviceSettings
from whodecides.settings.fitting import FitSettings
from whodecides.trials import read_trials

with workflow_job() as job, blaming(job.params.model):
    fit = fit_model(
        read_trials(job.input.trials).table,
        job.params.model,
        by=job.params.dataset["by"],
        seed=job.params.seed,
        settings=FitSettings(**job.params.fit),
        advice=AdviceSettings(**job.params.advice),
        cores=job.threads,
    )
    save_posterior(job.output.posterior, fit.posterior)
    for name in MODEL_TABLES:
        write_table(job.output[name], getattr(fit, name))
