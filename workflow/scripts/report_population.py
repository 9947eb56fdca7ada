from pathlib import Path

import pandas as pd

from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table, write_table
from whodecides._support.provenance import remove_leftovers
from whodecides.advice.settings import AdviceSettings
from whodecides.papers.population.section import (
    diagnostics,
    further_checks,
    parameter_table,
    population_figure,
    population_section,
    predictive_table,
)
from whodecides.papers.population.settings import PopulationSettings
from whodecides.papers.population.traits import COMPARED, Bank, traits_of
from whodecides.report.style import save_figure

with workflow_job() as job:
    traits = traits_of(AdviceSettings(**job.params.advice), PopulationSettings(**job.params.fit))
    observed = read_table(job.input.observed).iloc[0]
    posterior = pd.concat(map(read_table, job.input.chains), ignore_index=True)
    predicted = {Path(file).stem: read_table(file) for file in job.input.groups}
    bank = Bank.from_table(read_table(job.input.bank))

    table = predictive_table(observed, predicted, COMPARED)
    further = further_checks(observed, predicted)
    parameters = parameter_table(traits, posterior)
    checks = diagnostics(bank, traits, posterior, predicted["population"], job.params.seed)

    write_table(job.output.table, table)
    write_table(job.output.further, further)
    write_table(job.output.parameters, parameters)
    write_table(job.output.checks, checks)
    save_figure(job.output.png, population_figure(table), table)
    population_section(table, further, parameters, checks, job.output.png).save(job.output.section)
    remove_leftovers(Path(job.input.bank).parent.glob("chain_*.csv"), job.input)
