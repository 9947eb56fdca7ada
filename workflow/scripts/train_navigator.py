from whodecides.jobs.context import workflow_job
from whodecides._support.progress import progress
from whodecides._support.streams import stream_key
from whodecides.delegation.grids.generation import generate_grid
from whodecides.delegation.grids.navigation import train_navigator
from whodecides.delegation.settings import GameSettings, GridSettings
from whodecides.delegation.storage import save_navigator

with workflow_job() as job:
    settings, number, kind = dict(job.params.settings), int(job.wildcards.grid), job.wildcards.kind
    grid = generate_grid(GridSettings(**settings.pop("grid")), job.params.seed, number)
    game = GameSettings(**settings.pop("game"))
    seed = stream_key(job.params.seed, "navigator", number, kind, job.wildcards.nth)
    with progress("Games", settings["games"]) as advance:
        navigator = train_navigator(kind, grid, seed=seed, game=game, advance=advance, **settings)
    save_navigator(job.output[0], navigator)
