from whodecides.files import write_table
from whodecides.jobs.context import workflow_job
from whodecides.progress import progress
from whodecides.questions.optimal.optimality import map_aversion
from whodecides.settings.advice import AdviceSettings
from whodecides.settings.advice_questions import OptimalSettings

with workflow_job() as job:
    settings, grid = AdviceSettings(**job.params.advice), OptimalSettings(**job.params.grid)
    prior = float(job.wildcards.right), float(job.wildcards.wrong)
    with progress("Costs", len(grid.costs)) as advance:
        write_table(job.output[0], map_aversion(settings, grid, prior, advance))
