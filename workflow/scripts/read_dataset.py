from pathlib import Path

from whodecides.jobs.context import workflow_job
from whodecides.report.description import describe_trials
from whodecides.trials import read_trials, write_trials

with workflow_job() as job:
    reading = read_trials(list(job.input.data), job.params.dataset["columns"])
    write_trials(job.output.trials, reading.table)
    folder = Path(job.output.section).parent
    describe_trials(reading, folder, job.params.dataset["by"]).save(job.output.section)
