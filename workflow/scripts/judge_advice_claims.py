from whodecides.jobs.context import workflow_job
from whodecides.advice.claims import advice_claims
from whodecides.advice.stored_tables import read_simulated
from whodecides.claims import claims_table
from whodecides.files import write_table
from whodecides.settings.advice import AdviceSettings

with workflow_job() as job:
    settings, tables = AdviceSettings(**job.params.advice), read_simulated(job.input)
    write_table(job.output[0], claims_table(advice_claims(settings, job.params.seed, tables)))
