from whodecides.jobs.context import workflow_job
from whodecides.advice.settings import AdviceSettings
from whodecides.papers.advice.task_figures import draw_observer
from whodecides.report.style import save_figure

with workflow_job() as job:
    save_figure(job.output.png, *draw_observer(AdviceSettings(**job.params.advice)))
