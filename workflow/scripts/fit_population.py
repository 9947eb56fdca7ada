from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table, write_table
from whodecides._support.streams import stream_key
from whodecides.advice.settings import AdviceSettings
from whodecides.papers.population.settings import PopulationSettings
from whodecides.papers.population.smc import fit_population
from whodecides.papers.population.traits import Bank, traits_of

with workflow_job() as job:
    settings = PopulationSettings(**job.params.fit)
    traits = traits_of(AdviceSettings(**job.params.advice), settings)
    bank = Bank.from_table(read_table(job.input.bank))
    observed = read_table(job.input.observed).iloc[0]
    seed, chain = stream_key(job.params.seed, job.wildcards.stage), int(job.wildcards.chain)
    write_table(job.output[0], fit_population(bank, traits, observed, settings.draws, seed, chain))
