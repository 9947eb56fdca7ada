from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table, write_table
from whodecides.papers.advice.claims import PEOPLES_ACCURACY
from whodecides.papers.population.traits import published_statistics

with workflow_job() as job:
    tables = read_table(job.input.by_participant), read_table(job.input.by_confidence)
    write_table(job.output[0], published_statistics(*tables, PEOPLES_ACCURACY).to_frame().T)
