from pathlib import Path

from whodecides.files import read_table
from whodecides.jobs.context import workflow_job
from whodecides.report.fitting.results import gather
from whodecides.report.fitting.sections import write_fit_report
from whodecides.report.page import Section

with workflow_job() as job:
    folder, dataset = Path(job.input.plan).parent, job.params.dataset
    why_not = read_table(job.input.plan, ("model", "why_not")).set_index("model")["why_not"]
    results = gather(folder, list(why_not.index[why_not.isna()]), dataset["forecast"])
    description = Section.model_validate_json(Path(job.input.description).read_bytes())
    write_fit_report(folder, description, results, why_not.dropna().to_dict(), dataset["by"])
