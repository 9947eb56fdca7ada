from pathlib import Path

from whodecides.files import write_text
from whodecides.jobs.context import workflow_job
from whodecides.report.overview import write_report

with workflow_job() as job:
    sections = Path(job.input[0]).parent
    write_report(
        sections.with_name("report.html"), sections, job.params.settings, job.params.defaults
    )
    if job.wildcards:
        write_text(job.output[0], "")
