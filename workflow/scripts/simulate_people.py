from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table, write_table
from whodecides._support.progress import progress
from whodecides.advice.settings import AdviceSettings
from whodecides.advice.simulation import simulated_groups
from whodecides.papers.advice.study import by_person, study_table

with workflow_job() as job:
    settings, seed = AdviceSettings(**job.params.advice), job.params.seed
    coherences = by_person(read_table(job.input.stimuli), "coherence")
    groups = simulated_groups(settings, seed, coherences)
    with progress("Participants", len(coherences)) as advance:
        write_table(
            job.output[0], study_table(job.wildcards.model, groups, settings, seed, advance)
        )
