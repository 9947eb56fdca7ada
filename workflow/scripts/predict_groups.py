import pandas as pd

from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table, write_table
from whodecides._support.progress import progress
from whodecides.advice.models.bandits import BANDITS
from whodecides.advice.settings import AdviceSettings
from whodecides.papers.population import traits as population
from whodecides.papers.population.settings import PopulationSettings
from whodecides.papers.population.traits import PEOPLE, STATISTICS

with workflow_job() as job:
    advice, settings = AdviceSettings(**job.params.advice), PopulationSettings(**job.params.fit)
    model, seed = job.wildcards.model, job.params.seed
    with progress("People", PEOPLE * settings.groups) as advance:
        if model in BANDITS:
            groups = population.predict_alike(
                BANDITS[model], advice, settings.groups, seed, advance
            )
        else:
            posterior = pd.concat(map(read_table, job.input))
            draws = population.draws_for_groups(posterior, settings.groups)
            traits = population.traits_of(advice, settings)
            groups = population.predict_population(advice, traits, draws, seed, advance)
    write_table(job.output[0], pd.DataFrame(groups, columns=STATISTICS))
