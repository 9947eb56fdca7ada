from pathlib import Path

from whodecides.jobs.context import workflow_job
from whodecides.jobs.sections import built_sections
from whodecides.report.overview import write_report

with workflow_job() as job:
    page = Path(job.output[0])
    sections = built_sections(page.with_name("sections"))
    write_report(page, sections, job.params.settings, job.params.defaults)
