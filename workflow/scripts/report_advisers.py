from pathlib import Path

from whodecides.jobs.context import workflow_job
from whodecides.advice.stored_tables import read_simulated
from whodecides.checksums import remove_leftovers
from whodecides.files import write_table
from whodecides.questions.advisers.comparison import compare_advisers
from whodecides.questions.advisers.section import advisers_figure, advisers_section
from whodecides.report.style import save_figure

with workflow_job() as job:
    one_at_a_time = (table for file in job.input for table in read_simulated([file]).values())
    tables = zip(job.params.labels, one_at_a_time, strict=True)
    comparison = compare_advisers(tables, job.params.cost)
    write_table(job.output.table, comparison)
    save_figure(job.output.png, advisers_figure(comparison), comparison)
    section = advisers_section(comparison, job.output.png, job.params.model)
    section.save(job.output.section, job.params.made_with)
    remove_leftovers(Path(job.input[0]).parent.glob("*.csv"), job.input)
