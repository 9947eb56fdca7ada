from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_table
from whodecides.advice.settings import AdviceSettings
from whodecides.papers.advice.claims import advice_claims
from whodecides.papers.advice.study import read_simulated
from whodecides.papers.claims import claims_table

with workflow_job() as job:
    settings, tables = AdviceSettings(**job.params.advice), read_simulated(job.input)
    write_table(job.output[0], claims_table(advice_claims(settings, job.params.seed, tables)))
