SENSITIVITY = CONFIG.advice_sensitivity


rule advice_sensitivity:
    """The claims under each reading of the paper, over many seeds."""
    input:
        "results/advice/sensitivity.csv",
        in_report("advice_sensitivity"),
        **figure_files("results/advice/figures/sensitivity"),
    localrule: True


rule rerun_claims:
    output:
        "results/advice/sensitivity/{reading}.csv",
    log:
        "results/logs/rerun_claims/{reading}.log",
    wildcard_constraints:
        reading="|".join(SENSITIVITY.readings),
    resources:
        mem_mb=memory(300 + 1100 * ADVICE.simulated_millions),
        runtime=minutes(
            5
            + SENSITIVITY.seeds
            * (0.2 + SENSITIVITY.resamples / 5000 + 20 * ADVICE.simulated_millions)
        ),
    params:
        seed=CONFIG.seed,
        seeds=SENSITIVITY.seeds,
        resamples=SENSITIVITY.resamples,
        advice=ADVICE.simulated("participants", "trials"),
    script:
        "../scripts/rerun_claims.py"


rule report_sensitivity:
    input:
        expand("results/advice/sensitivity/{reading}.csv", reading=SENSITIVITY.readings),
    output:
        **figure(
            "results/advice/figures/sensitivity", "advice_sensitivity", "Advice: open questions"
        ),
        table="results/advice/sensitivity.csv",
        section="results/sections/advice_sensitivity.json",
    log:
        "results/logs/report_sensitivity.log",
    resources:
        mem_mb=memory(300 + SENSITIVITY.seeds / 20),
        runtime=minutes(10),
    params:
        made_with=CONFIG.at(
            "seed", "advice_sensitivity", *dotted(ADVICE.simulated("participants", "trials"))
        ),
    script:
        "../scripts/report_sensitivity.py"
