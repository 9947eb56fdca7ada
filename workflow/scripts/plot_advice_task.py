from whodecides.jobs.context import workflow_job
from whodecides.advice.settings import AdviceSettings
from whodecides.papers.advice.task_figures import draw_task
from whodecides.report.style import save_figure

with workflow_job() as job:
    save_figure(job.output.png, *draw_task(AdviceSettings(**job.params.advice), job.params.seed))
