from whodecides.jobs.context import workflow_job
from whodecides.report.advice.task_figures import draw_task
from whodecides.report.style import save_figure
from whodecides.settings.advice import AdviceSettings

with workflow_job() as job:
    save_figure(job.output.png, *draw_task(AdviceSettings(**job.params.advice), job.params.seed))
