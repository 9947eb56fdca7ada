import json

from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_text
from whodecides._support.progress import progress
from whodecides.delegation.storage import load_navigator
from whodecides.delegation.study import Rules, run_scenario

with workflow_job() as job:
    rules = Rules(**job.params.settings)
    agents = [load_navigator(file) for file in job.input]
    rates = [float(rate) for rate in job.wildcards.rates.split("_")]
    with progress("Games", len(rules.levels) * rules.manager.games) as advance:
        tables = run_scenario(
            agents,
            rates,
            rules,
            job.params.seed,
            int(job.wildcards.grid),
            job.params.engine,
            advance,
        )
    write_text(job.output[0], json.dumps(tables))
