from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_table
from whodecides._support.progress import progress
from whodecides.advice.settings import AdviceSettings
from whodecides.papers.optimal.exact import map_aversion
from whodecides.papers.optimal.settings import OptimalSettings

with workflow_job() as job:
    settings, grid = AdviceSettings(**job.params.advice), OptimalSettings(**job.params.grid)
    prior = float(job.wildcards.right), float(job.wildcards.wrong)
    with progress("Costs", len(grid.costs)) as advance:
        write_table(job.output[0], map_aversion(settings, grid, prior, advance))
