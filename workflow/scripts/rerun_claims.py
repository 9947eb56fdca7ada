from whodecides.jobs.context import workflow_job
from whodecides.files import write_table
from whodecides.progress import progress
from whodecides.questions.sensitivity.readings import rerun_claims
from whodecides.settings.advice import AdviceSettings

with workflow_job() as job:
    settings, reading = AdviceSettings(**job.params.advice), job.wildcards.reading
    seeds = range(job.params.seed, job.params.seed + job.params.seeds)
    with progress("Seeds", len(seeds)) as advance:
        runs = rerun_claims(settings, reading, seeds, job.params.resamples, advance)
    write_table(job.output[0], runs)
