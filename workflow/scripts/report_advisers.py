from whodecides.files import write_table
from whodecides.jobs.context import workflow_job
from whodecides.report.advice.advisers_section import (
    advisers_figure,
    advisers_section,
    compare_advisers,
)
from whodecides.report.advice.tables import read_simulated
from whodecides.report.style import save_figure

with workflow_job() as job:
    tables = dict(zip(job.params.labels, read_simulated(job.input).values(), strict=True))
    comparison = compare_advisers(tables, job.params.cost)
    write_table(job.output.table, comparison)
    save_figure(job.output.png, advisers_figure(comparison), comparison)
    section = advisers_section(comparison, job.output.png, job.params.model, job.params.made_with)
    section.save(job.output.section)
