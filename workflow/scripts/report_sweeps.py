from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table
from whodecides.papers.sweeps.variants import sweep_figure, sweep_section
from whodecides.report.style import save_figure

with workflow_job() as job:
    tables = {name: read_table(file, ("paper",)) for name, file in job.input.items()}
    save_figure(job.output.png, sweep_figure(tables["sweeps"]), tables["sweeps"])
    readings = job.params.made_with["delegation_sweeps"]["readings"]
    section = sweep_section(tables, job.output.png, readings, job.params.impossible)
    section.save(job.output.section)
