from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table, write_table
from whodecides._support.progress import progress
from whodecides.advice.settings import AdviceSettings
from whodecides.papers.population.settings import PopulationSettings
from whodecides.papers.population.traits import simulate_bank, traits_of

with workflow_job() as job:
    advice, settings = AdviceSettings(**job.params.advice), PopulationSettings(**job.params.fit)
    traits = traits_of(advice, settings)
    pilot = read_table(job.input[0]) if job.input else None
    with progress("People", settings.bank) as advance:
        bank = simulate_bank(advice, traits, settings.bank, job.params.seed, pilot, advance)
    write_table(job.output[0], bank.to_table(traits))
