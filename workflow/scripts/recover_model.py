import json

from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_text
from whodecides.advice.settings import AdviceSettings
from whodecides.planning.recovery import Attempt, recover
from whodecides.planning.settings import RecoverySettings

with workflow_job() as job:
    (generating, fitted), given = job.params.models, job.params
    advice, settings = AdviceSettings(**given.advice), RecoverySettings(**given.recovery)
    attempt = Attempt(generating, int(job.wildcards.study), fitted)
    found = recover(attempt, given.response, settings, advice, given.percept_nodes, given.seed)
    write_text(job.output[0], json.dumps(found))
