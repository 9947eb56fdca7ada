from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_table
from whodecides._support.progress import progress
from whodecides.advice.settings import AdviceSettings
from whodecides.papers.sensitivity.readings import rerun_claims

with workflow_job() as job:
    settings, reading = AdviceSettings(**job.params.advice), job.wildcards.reading
    seeds = range(job.params.seed, job.params.seed + job.params.seeds)
    with progress("Seeds", len(seeds)) as advance:
        runs = rerun_claims(settings, reading, seeds, job.params.resamples, advance)
    write_table(job.output[0], runs)
