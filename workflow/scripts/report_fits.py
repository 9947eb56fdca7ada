from pathlib import Path

from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table
from whodecides._support.provenance import remove_leftovers
from whodecides.advice.fitting.analysis import Analysis
from whodecides.advice.fitting.files import USE_FILE
from whodecides.advice.fitting.fit import Fit

with workflow_job() as job:
    folder, analysis = Path(job.input.plan).parent, Analysis.of_job(job.params)
    analysis.plan = read_table(job.input.plan, ("model", "why_not")).fillna("")
    Fit(analysis, analysis.read(folder)).write_report(folder)
    remove_leftovers([*folder.glob("models/*/*"), folder / USE_FILE], current=job.input)
