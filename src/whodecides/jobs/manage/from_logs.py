"""`manage` with people, or any agents, known only by their logs."""

from whodecides._support.errors import InputError
from whodecides._support.folders import output_folder
from whodecides._support.progress import progress
from whodecides._support.provenance import digests_of
from whodecides.delegation.grids.maps import is_map
from whodecides.delegation.logs.episodes import read_episodes
from whodecides.delegation.logs.plans import DRAWS, plan_episodes
from whodecides.delegation.page.plan import write_plan
from whodecides.jobs.manage.on_task import named_task
from whodecides.jobs.manage.request import RESULTS, Request, warn

_OF_OTHER_AGENTS = ("agents", "error_rates", "error_share", "navigator_games")
_OF_MANAGERS = ("managers", "games", "handover_cost", "step_costs")


def manage_logs(request: Request) -> str:
    """Returns what to print."""
    request.refuse(*_OF_OTHER_AGENTS, *_OF_MANAGERS, because="does not go with --logs")
    if not request.source:
        request.refuse("start", "goal", "error_cells", "env_options", because="needs a task")
    elif is_map(request.source):
        raise InputError(
            f"--logs needs a Gymnasium id or a table of transitions, and {request.source} is "
            "neither. Leave it out to estimate the task from the logs."
        )
    known = named_task(request) if request.source else None
    episodes = read_episodes(request.logs, known, request.max_steps)
    files = [*request.files(), *episodes.files]
    names = [*RESULTS, "values.csv", "agents.csv", *["transitions.csv"] * (known is None)]
    digests, inputs = digests_of(files), [*files, *(request.logs or ())]
    with output_folder(request.out, "manage", inputs=inputs, names=names) as folder:
        with progress("Resampling the episodes", DRAWS) as advance:
            task = known.task if known else None
            plan = plan_episodes(episodes, task, request.fallback, request.seed, advance)
        warnings = warn([*(known.notes if known else ()), *plan.warnings])
        return write_plan(folder.staging, plan, known, digests, warnings)
