import json

from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_text
from whodecides._support.progress import progress
from whodecides.delegation.storage import load_navigator
from whodecides.delegation.study import Rules
from whodecides.papers.managers.comparison import Contest
from whodecides.papers.managers.settings import RivalSettings

with workflow_job() as job:
    rules, settings = Rules(**job.params.rules), RivalSettings(**job.params.settings)
    agents, scenarios = [load_navigator(file) for file in job.input.agents], job.params.scenarios
    teams = len(scenarios) * len(rules.levels) + len(settings.costs.handover) + 1
    with progress("Teams", teams) as advance:
        contest = Contest(
            agents, rules, settings, job.params.seed, int(job.wildcards.grid), advance
        )
        tables = {
            "managers": [row for rates in scenarios for row in contest.learning(rates)],
            "costs": list(contest.costs()),
            "change": list(contest.change()),
        }
    write_text(job.output[0], json.dumps(tables))
