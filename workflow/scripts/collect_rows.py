"""Each input holds lists of rows, under the names of this rule's outputs."""

import json
from pathlib import Path

import pandas as pd

from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_table

with workflow_job() as job:
    parts = [json.loads(Path(file).read_bytes()) for file in job.input]
    for name, file in job.output.items():
        write_table(file, pd.DataFrame([row for part in parts for row in part[name]]))
