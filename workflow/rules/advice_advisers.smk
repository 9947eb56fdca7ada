from whodecides.papers.advisers.settings import AdviserJobs

ADVISERS = AdviserJobs(CONFIG.advice_advisers, CONFIG.advice)


rule advice_advisers:
    """How simulated people would use an AI that sees the dots, or a classifier of your own."""
    input:
        "results/advice/advisers.csv",
        in_report("advice_advisers"),
        **figure_files("results/advice/figures/advisers"),
    localrule: True


rule consult_adviser:
    input:
        ADVISERS.table.inputs,
    output:
        "results/advice/advisers/{adviser}.csv",
    log:
        "results/logs/consult_adviser/{adviser}.log",
    wildcard_constraints:
        adviser="|".join(ADVISERS.labels),
    resources:
        mem_mb=memory(
            300
            + 400 * (ADVICE.simulated_millions + millions_of_rows(CONFIG.advice_advisers.tables))
            + 6 * ADVICE.dots_mb
        ),
        runtime=minutes(5 + ADVISERS.seconds),
    params:
        seed=CONFIG.seed,
        model=CONFIG.advice_advisers.model,
        files=ADVISERS.table.digests,
        adviser=ADVISERS.adviser,
        advice=ADVISERS.people,
    script:
        "../scripts/consult_adviser.py"


rule report_advisers:
    input:
        expand("results/advice/advisers/{adviser}.csv", adviser=list(ADVISERS.labels)),
    output:
        **figure("results/advice/figures/advisers", "advice_advisers", "Advice: open questions"),
        table="results/advice/advisers.csv",
        section="results/sections/advice_advisers.json",
    log:
        "results/logs/report_advisers.log",
    resources:
        mem_mb=memory(200 + 200 * ADVICE.simulated_millions),
        runtime=minutes(5 + 3 * len(ADVISERS.labels) * ADVICE.simulated_millions),
    params:
        labels=lambda w: list(ADVISERS.labels.values()),
        cost=CONFIG.advice.cost,
        model=CONFIG.advice_advisers.model,
        made_with=CONFIG.at(
            "seed",
            "advice_advisers",
            *dotted(ADVICE.simulated("participants", "trials", "kinematogram")),
        ),
    script:
        "../scripts/report_advisers.py"
