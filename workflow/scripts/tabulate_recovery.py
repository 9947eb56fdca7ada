import json
from pathlib import Path

from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_table
from whodecides._support.provenance import remove_leftovers
from whodecides.inference.results.recovery import recovery_tables

with workflow_job() as job:
    tables = recovery_tables(json.loads(Path(file).read_bytes()) for file in job.input)
    for name, table in tables.items():
        write_table(job.output[name], table)
    remove_leftovers(Path(job.input[0]).parents[2].glob("*/*/*.json"), current=job.input)
