from whodecides.jobs.context import workflow_job
from whodecides.papers.advice.figures import draw_confidence
from whodecides.papers.advice.study import read_people, read_simulated
from whodecides.report.style import save_figure

with workflow_job() as job:
    people = read_people(list(job.params.files), published=job.params.published)
    tables = read_simulated(job.input.tables)
    save_figure(job.output.png, *draw_confidence(people, tables["difficulty"]))
