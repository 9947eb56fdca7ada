from whodecides.jobs.context import workflow_job
from whodecides.advice.simulation import simulated_groups
from whodecides.advice.study import study_table
from whodecides.advice.summaries import by_person
from whodecides.files import read_table, write_table
from whodecides.progress import progress
from whodecides.settings.advice import AdviceSettings

with workflow_job() as job:
    settings, seed = AdviceSettings(**job.params.advice), job.params.seed
    coherences = by_person(read_table(job.input.stimuli), "coherence")
    groups = simulated_groups(settings, seed, coherences)
    with progress("Participants", len(coherences)) as advance:
        write_table(
            job.output[0], study_table(job.wildcards.model, groups, settings, seed, advance)
        )
