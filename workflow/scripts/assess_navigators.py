from pathlib import Path

import pandas as pd

from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_table
from whodecides._support.provenance import remove_leftovers
from whodecides.delegation.storage import load_navigator
from whodecides.delegation.study import assess_navigator

with workflow_job() as job:
    rows = [
        {"grid": index // job.params.agents + 1, "agent": index % job.params.agents + 1}
        | assess_navigator(load_navigator(file), job.params.max_steps)
        for index, file in enumerate(job.input)
    ]
    write_table(job.output[0], pd.DataFrame(rows))
    grids = {Path(file).name.partition("-")[0] for file in job.input}
    saved = Path(job.input[0]).parent.glob("*.npz")
    remove_leftovers(file for file in saved if file.name.partition("-")[0] not in grids)
