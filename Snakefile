"""whodecides: `snakemake --cores N` reproduces both papers. See docs/outputs.md for the targets."""

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/advice.smk"
include: "workflow/rules/advice_questions.smk"
include: "workflow/rules/fitting.smk"
include: "workflow/rules/planning.smk"
include: "workflow/rules/delegation.smk"
