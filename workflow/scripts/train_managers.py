import json

from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_text
from whodecides._support.progress import progress
from whodecides.delegation.storage import load_navigator
from whodecides.delegation.study import Rules, run_scenario

with workflow_job() as job:
    rules = Rules(**job.params.settings)
    agents = [load_navigator(file) for file in job.input]
    grid, scenarios = int(job.wildcards.grid), job.params.scenarios
    with progress("Games", len(scenarios) * len(rules.levels) * rules.manager.games) as advance:
        parts = [
            run_scenario(agents, rates, rules, job.params.seed, grid, job.params.engine, advance)
            for rates in scenarios
        ]
    tables = {name: [row for part in parts for row in part[name]] for name in parts[0]}
    write_text(job.output[0], json.dumps(tables))
