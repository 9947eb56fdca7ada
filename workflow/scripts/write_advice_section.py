from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table
from whodecides.papers.advice.section import advice_section
from whodecides.papers.advice.study import read_people, read_simulated

with workflow_job() as job:
    people = read_people(list(job.params.files), published=job.params.published)
    claims, tables = read_table(job.input.claims), read_simulated(job.input.tables)
    section = advice_section(claims, job.input.pictures, people, tables)
    section.save(job.output[0])
