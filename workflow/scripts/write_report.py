from pathlib import Path

from whodecides.jobs.context import workflow_job
from whodecides.jobs.launch import WorkflowFiles
from whodecides.jobs.sections import built_sections
from whodecides.papers.overview import write_report

with workflow_job() as job:
    page = Path(job.output[0])
    files = WorkflowFiles(Path(__file__).parents[2])
    sections = built_sections(page.with_name("sections"), files)
    write_report(page, sections, job.params.settings, job.params.defaults)
