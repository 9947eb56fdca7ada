from whodecides.jobs.context import workflow_job
from whodecides.files import write_table
from whodecides.progress import progress
from whodecides.questions.optimal.optimality import POLICIES, compare_policies
from whodecides.settings.advice import AdviceSettings

with workflow_job() as job:
    settings = AdviceSettings(**job.params.advice)
    with progress("Trials solved", 2 * len(POLICIES) * settings.trials) as advance:
        write_table(job.output[0], compare_policies(settings, advance))
