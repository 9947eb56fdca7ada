from pathlib import Path

from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table
from whodecides._support.provenance import remove_leftovers
from whodecides.inference.results.names import USE_FILE
from whodecides.inference.settings import Dataset, FitSettings
from whodecides.jobs.fit_steps import write_report

with workflow_job() as job:
    folder, dataset = Path(job.input.plan).parent, Dataset(**job.params.dataset)
    plan = read_table(job.input.plan, ("model", "why_not"))
    write_report(folder, plan, dataset, FitSettings(**job.params.fit), job.params.files)
    remove_leftovers([*folder.glob("models/*/*"), folder / USE_FILE], current=job.input)
