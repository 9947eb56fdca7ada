from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_table
from whodecides._support.progress import progress
from whodecides.advice.settings import AdviceSettings
from whodecides.advice.simulating import replayed_groups
from whodecides.papers.advice.study import study_table
from whodecides.trials import read_trials

with workflow_job() as job:
    settings, seed = AdviceSettings(**job.params.advice), job.params.seed
    people = read_trials(list(job.params.files)).table
    groups = replayed_groups(people, settings, seed)
    with progress("Participants", people["participant"].nunique()) as advance:
        write_table(
            job.output[0], study_table(job.wildcards.model, groups, settings, seed, advance)
        )
