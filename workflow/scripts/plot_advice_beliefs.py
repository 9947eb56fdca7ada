from whodecides.jobs.context import workflow_job
from whodecides.papers.advice.figures import draw_beliefs
from whodecides.papers.advice.study import read_simulated
from whodecides.report.style import save_figure

with workflow_job() as job:
    table = read_simulated(job.input)["basic"]
    save_figure(job.output.png, *draw_beliefs(table, job.params.advice))
