from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table
from whodecides.papers.managers.section import (
    change_figure,
    costs_figure,
    learning_figure,
    rival_section,
)
from whodecides.papers.managers.settings import RivalSettings
from whodecides.report.style import save_figure

with workflow_job() as job:
    settings = RivalSettings(**job.params.made_with["delegation_managers"])
    tables = {name: read_table(file, ("controller",)) for name, file in job.input.items()}
    save_figure(job.output.managers, *learning_figure(tables["managers"], settings.early_games))
    save_figure(job.output.costs, *costs_figure(tables["costs"]))
    save_figure(job.output.change, *change_figure(tables["change"]))
    section = rival_section(tables, dict(job.output.items()), settings)
    section.save(job.output.section)
