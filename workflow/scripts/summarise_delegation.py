from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table
from whodecides.papers.delegation.section import delegation_section

with workflow_job() as job:
    tables = (read_table(job.input[name]) for name in ("lengths", "navigators", "claims"))
    section = delegation_section(job.input.figures, *tables)
    section.save(job.output[0])
