from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_table
from whodecides._support.progress import progress
from whodecides.advice.settings import AdviceSettings
from whodecides.papers.optimal.exact import POLICIES, compare_policies

with workflow_job() as job:
    settings = AdviceSettings(**job.params.advice)
    with progress("Trials solved", 2 * len(POLICIES) * settings.trials) as advance:
        write_table(job.output[0], compare_policies(settings, advance))
