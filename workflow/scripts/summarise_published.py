from whodecides.jobs.context import workflow_job
from whodecides.advice.claims import PEOPLES_ACCURACY
from whodecides.files import read_table, write_table
from whodecides.questions.population.group_statistics import published_statistics

with workflow_job() as job:
    tables = read_table(job.input.by_participant), read_table(job.input.by_confidence)
    write_table(job.output[0], published_statistics(*tables, PEOPLES_ACCURACY).to_frame().T)
