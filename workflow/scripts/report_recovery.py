from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table
from whodecides.planning.recovery_page import confusion_figure, parameter_figure, recovery_section
from whodecides.report.style import save_figure

with workflow_job() as job:
    text = ("participant", "model", "generating", "fitted")
    tables, made_with = {n: read_table(f, text) for n, f in job.input.items()}, job.params.made_with
    save_figure(job.output.confusion, confusion_figure(tables["confusion"]), tables["confusion"])
    figure = parameter_figure(tables["estimates"], tables["parameters"])
    save_figure(job.output.parameters, figure, tables["estimates"])
    size = made_with["advice.participants"], made_with["advice.trials"]
    section = recovery_section(tables, job.output, *size)
    section.save(job.output.section, job.params.made_with)
