from whodecides.jobs.context import workflow_job
from whodecides.advice.real_people import read_people
from whodecides.advice.stored_tables import read_simulated
from whodecides.files import read_table
from whodecides.report.advice.section import advice_section

with workflow_job() as job:
    people = read_people(list(job.params.files), published=job.params.published)
    claims, tables = read_table(job.input.claims), read_simulated(job.input.tables)
    section = advice_section(claims, job.input.pictures, people, tables)
    section.save(job.output[0], job.params.made_with)
