from whodecides.jobs.context import workflow_job
from whodecides.advice.settings import AdviceSettings
from whodecides.papers.advice.task_figures import save_animation

with workflow_job() as job:
    save_animation(job.output[0], AdviceSettings(**job.params.advice), job.params.seed)
