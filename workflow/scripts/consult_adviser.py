from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_table
from whodecides._support.progress import progress
from whodecides.advice.settings import AdviceSettings
from whodecides.advice.simulation import simulated_groups
from whodecides.advice.task.real_advisers import motion_energy_adviser, table_adviser
from whodecides.advice.task.sessions import advise
from whodecides.papers.advice.study import study_table
from whodecides.trials import read_items

with workflow_job() as job:
    settings, seed, spec = AdviceSettings(**job.params.advice), job.params.seed, job.params.adviser
    if job.params.files:
        adviser = table_adviser(read_items(*job.params.files), shuffle=spec["shuffle"])
    else:
        adviser = motion_energy_adviser(spec["pixel_noise"]) if spec else advise
    with progress("Participants", settings.participants) as advance:
        groups = simulated_groups(settings, seed, adviser=adviser, advance=advance)
        write_table(job.output[0], study_table(job.params.model, groups, settings, seed))
