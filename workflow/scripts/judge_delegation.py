from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table, write_table
from whodecides.papers.claims import claims_table
from whodecides.papers.delegation.claims import delegation_claims

with workflow_job() as job:
    lengths, preferences = read_table(job.input.lengths), read_table(job.input.preferences)
    claims = delegation_claims(lengths, preferences, job.params.team, job.params.seed)
    write_table(job.output[0], claims_table(claims))
