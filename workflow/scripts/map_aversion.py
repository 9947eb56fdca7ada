from whodecides.jobs.context import workflow_job
from whodecides.files import write_table
from whodecides.progress import progress
from whodecides.questions.optimal.optimality import map_aversion
from whodecides.questions.optimal.settings import OptimalSettings
from whodecides.settings.advice import AdviceSettings

with workflow_job() as job:
    settings, grid = AdviceSettings(**job.params.advice), OptimalSettings(**job.params.grid)
    prior = float(job.wildcards.right), float(job.wildcards.wrong)
    with progress("Costs", len(grid.costs)) as advance:
        write_table(job.output[0], map_aversion(settings, grid, prior, advance))
