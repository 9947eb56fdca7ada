import pandas as pd

from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table, write_table

with workflow_job() as job:
    write_table(job.output[0], pd.concat(read_table(file, ("paper",)) for file in job.input))
