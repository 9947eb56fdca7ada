from whodecides.jobs.context import workflow_job
from whodecides.delegation.grids.generation import add_error_cells, generate_grid
from whodecides.delegation.page.maps import grid_figure
from whodecides.delegation.settings import GridSettings
from whodecides.report.style import save_figure

with workflow_job() as job:
    grid = generate_grid(GridSettings(**job.params.grid), job.params.seed, number=1)
    marked = add_error_cells(grid, job.params.level, job.params.agents, job.params.seed, number=1)
    save_figure(job.output.png, *grid_figure(marked, f"Grid 1 at level {job.params.level}"))
