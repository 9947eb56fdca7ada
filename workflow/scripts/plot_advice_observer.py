from whodecides.jobs.context import workflow_job
from whodecides.report.advice.task_figures import draw_observer
from whodecides.report.style import save_figure
from whodecides.settings.advice import AdviceSettings

with workflow_job() as job:
    save_figure(job.output.png, *draw_observer(AdviceSettings(**job.params.advice)))
