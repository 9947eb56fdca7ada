from whodecides.jobs.context import workflow_job
from whodecides.advice.stored_tables import read_simulated
from whodecides.report.advice.belief_figure import draw_beliefs
from whodecides.report.style import save_figure

with workflow_job() as job:
    table = read_simulated(job.input)["basic"]
    save_figure(job.output.png, *draw_beliefs(table, job.params.advice))
