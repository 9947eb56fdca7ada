from pathlib import Path

import pandas as pd

from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table, write_table
from whodecides._support.provenance import remove_leftovers
from whodecides.papers.sensitivity.readings import shares_that_hold
from whodecides.papers.sensitivity.section import sensitivity_figure, sensitivity_section
from whodecides.report.style import save_figure

with workflow_job() as job:
    runs = pd.concat(map(read_table, job.input), ignore_index=True)
    shares = shares_that_hold(runs)
    write_table(job.output.table, shares)
    save_figure(job.output.png, sensitivity_figure(shares), shares)
    sensitivity_section(runs, job.output.png).save(job.output.section)
    remove_leftovers(Path(job.input[0]).parent.glob("*.csv"), job.input)
