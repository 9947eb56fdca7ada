from pathlib import Path

from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_table
from whodecides._support.provenance import remove_leftovers
from whodecides.papers.advice.study import read_simulated
from whodecides.papers.advisers.section import advisers_figure, advisers_section, compare_advisers
from whodecides.report.style import save_figure

with workflow_job() as job:
    one_at_a_time = (table for file in job.input for table in read_simulated([file]).values())
    tables = zip(job.params.labels, one_at_a_time, strict=True)
    comparison = compare_advisers(tables, job.params.cost)
    write_table(job.output.table, comparison)
    save_figure(job.output.png, advisers_figure(comparison), comparison)
    section = advisers_section(comparison, job.output.png, job.params.model)
    section.save(job.output.section)
    remove_leftovers(Path(job.input[0]).parent.glob("*.csv"), job.input)
