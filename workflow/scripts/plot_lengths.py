from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table
from whodecides.papers.delegation.section import lengths_figure
from whodecides.report.style import save_figure

with workflow_job() as job:
    save_figure(job.output.png, *lengths_figure(read_table(job.input[0]), job.params.team))
