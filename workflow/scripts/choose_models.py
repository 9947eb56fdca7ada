from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_table
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.choosing import choose_models
from whodecides.inference.settings import Dataset, FitSettings
from whodecides.jobs.fit_steps import read_dataset

with workflow_job() as job:
    dataset, advice = Dataset(**job.params.dataset), AdviceSettings(**job.params.advice)
    table, settings = read_dataset(dataset).table, FitSettings(**job.params.fit)
    write_table(job.output[0], choose_models(table, dataset, settings, advice)[0])
