from pathlib import Path

from whodecides.jobs.context import workflow_job
from whodecides._support.files import read_table, write_table
from whodecides._support.provenance import remove_leftovers
from whodecides.papers.sweeps.variants import (
    Variant,
    claims_by_variant,
    omitted_claims,
    sweep_table,
)

with workflow_job() as job:
    files = zip(job.params.teams.items(), job.input.lengths, job.input.preferences, strict=True)
    variants = {
        name: Variant(read_table(lengths), read_table(preferences), team)
        for (name, team), lengths, preferences in files
    }
    write_table(job.output.sweeps, sweep_table(variants, job.params.seed))
    write_table(job.output.omitted, omitted_claims(variants, job.params.seed))
    write_table(job.output.claims, claims_by_variant(variants, job.params.seed))
    for variant in Path(job.output.sweeps).with_suffix("").glob("*"):
        if variant.name not in variants:
            remove_leftovers(sorted(variant.rglob("*"), key=lambda file: -len(file.parts)))
