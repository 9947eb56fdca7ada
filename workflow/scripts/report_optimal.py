from pathlib import Path

import pandas as pd

from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table
from whodecides._support.provenance import remove_leftovers
from whodecides.advice.settings import AdviceSettings
from whodecides.papers.optimal.section import aversion_figure, optimal_section
from whodecides.report.style import save_figure

with workflow_job() as job:
    aversion = pd.concat(map(read_table, job.input.maps), ignore_index=True)
    save_figure(job.output.png, aversion_figure(aversion), aversion)
    policies, settings = read_table(job.input.policies), AdviceSettings(**job.params.advice)
    section = optimal_section(policies, aversion, job.output.png, settings)
    section.save(job.output.section)
    remove_leftovers(Path(job.input.maps[0]).parent.glob("*.csv"), job.input)
