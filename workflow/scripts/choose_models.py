from whodecides.files import write_table
from whodecides.inference.choosing import choose_models
from whodecides.jobs.context import workflow_job
from whodecides.settings.fitting import Dataset, FitSettings
from whodecides.trials import read_trials

with workflow_job() as job:
    dataset = Dataset(data=[job.input.trials], **job.params.dataset)
    table = read_trials(job.input.trials).table
    write_table(job.output[0], choose_models(table, dataset, FitSettings(**job.params.fit)))
