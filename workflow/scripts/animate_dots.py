from whodecides.jobs.context import workflow_job
from whodecides.report.advice.task_figures import save_animation
from whodecides.settings.advice import AdviceSettings

with workflow_job() as job:
    save_animation(job.output[0], AdviceSettings(**job.params.advice), job.params.seed)
