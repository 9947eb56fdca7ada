# whodecides: `snakemake --cores N` reproduces both papers. docs/outputs.md lists the targets.

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/advice.smk"
include: "workflow/rules/advice_questions.smk"
include: "workflow/rules/fitting.smk"
include: "workflow/rules/planning.smk"
include: "workflow/rules/delegation.smk"
include: "workflow/rules/delegation_questions.smk"
include: "workflow/rules/report.smk"


onstart:
    note_a_cluster(workflow)


# Both papers: every figure, the verdicts and the report.
rule papers:
    default_target: STANDS_ALONE
    input:
        "results/claims.csv",
        "results/report.html",
        expand("results/advice/figures/fig{n}.{kind}", n=range(1, 7), kind=FIGURE_KINDS),
        expand("results/delegation/figures/fig{n}.{kind}", n=range(1, 4), kind=FIGURE_KINDS),


rule everything:
    """The papers, every open question, and the fits of `fit.datasets`."""
    input:
        rules.papers.input,
        rules.advice_optimal.input,
        rules.advice_population.input,
        rules.advice_sensitivity.input,
        rules.advice_advisers.input,
        rules.recovery.input,
        rules.power.input,
        rules.delegation_managers.input,
        rules.delegation_sweeps.input,
        rules.fits.input,
