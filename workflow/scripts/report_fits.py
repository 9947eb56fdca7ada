from pathlib import Path

from whodecides.jobs.context import workflow_job
from whodecides.checksums import remove_leftovers
from whodecides.files import read_table
from whodecides.inference.results.names import USE_FILE
from whodecides.jobs.fit_steps import write_report
from whodecides.settings.fitting import Dataset, FitSettings

with workflow_job() as job:
    folder, dataset = Path(job.input.plan).parent, Dataset(**job.params.dataset)
    plan = read_table(job.input.plan, ("model", "why_not"))
    write_report(folder, plan, dataset, FitSettings(**job.params.fit), job.params.files)
    remove_leftovers([*folder.glob("models/*/*"), folder / USE_FILE], current=job.input)
