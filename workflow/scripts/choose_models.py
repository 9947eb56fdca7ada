from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_table
from whodecides.advice.fitting.analysis import Analysis

with workflow_job() as job:
    write_table(job.output[0], Analysis.of_job(job.params).plan)
