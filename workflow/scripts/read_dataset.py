from pathlib import Path

from whodecides.jobs.context import workflow_job
from whodecides.jobs.fit_steps import read_dataset, write_description
from whodecides.settings.fitting import Dataset

with workflow_job() as job:
    dataset = Dataset(**job.params.dataset)
    write_description(Path(job.output.folder), read_dataset(dataset), dataset)
