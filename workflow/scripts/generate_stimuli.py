from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_table
from whodecides.advice.task.dots import stimuli_table

with workflow_job() as job:
    write_table(job.output[0], stimuli_table(**job.params.advice, seed=job.params.seed))
