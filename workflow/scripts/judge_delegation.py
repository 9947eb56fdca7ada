from whodecides.jobs.context import workflow_job
from whodecides.claims import claims_table
from whodecides.delegation.claims import delegation_claims
from whodecides.files import read_table, write_table

with workflow_job() as job:
    lengths, preferences = read_table(job.input.lengths), read_table(job.input.preferences)
    claims = delegation_claims(lengths, preferences, job.params.team, job.params.seed)
    write_table(job.output[0], claims_table(claims))
