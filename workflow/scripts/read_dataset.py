from pathlib import Path

from whodecides.jobs.context import workflow_job
from whodecides.inference.settings import Dataset
from whodecides.jobs.fit_steps import read_dataset, write_description

with workflow_job() as job:
    dataset = Dataset(**job.params.dataset)
    write_description(Path(job.output.folder), read_dataset(dataset), dataset)
