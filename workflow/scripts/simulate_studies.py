from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_table
from whodecides.advice.settings import AdviceSettings
from whodecides.planning.power import design_of
from whodecides.planning.settings import PowerSettings

with workflow_job() as job:
    settings, advice = PowerSettings(**job.params.power), AdviceSettings(**job.params.advice)
    design = design_of(settings, advice, job.params.percept_nodes, job.params.seed)
    design.check()
    studies = range(int(job.wildcards.first), int(job.wildcards.last) + 1)
    write_table(job.output[0], design.run(studies))
