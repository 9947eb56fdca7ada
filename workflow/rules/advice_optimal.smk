from whodecides.papers.optimal.settings import OptimalJobs

OPTIMAL = CONFIG.advice_optimal
EXACT = OptimalJobs(CONFIG.advice)


rule advice_optimal:
    """Is aversion near-optimal? The bandits against the exact best policy."""
    input:
        "results/advice/optimal.csv",
        in_report("advice_optimal"),
        **figure_files("results/advice/figures/optimal"),
    localrule: True


rule compare_policies:
    output:
        "results/advice/optimal.csv",
    log:
        "results/logs/compare_policies.log",
    resources:
        mem_mb=memory(300 + 120 * EXACT.states),
        runtime=minutes(10 + 30 * EXACT.states),
    params:
        advice=EXACT.policy_settings,
    script:
        "../scripts/compare_policies.py"


rule map_aversion:
    output:
        "results/advice/aversion/beta_{right}_{wrong}.csv",
    log:
        "results/logs/map_aversion/{right}_{wrong}.log",
    resources:
        mem_mb=memory(300 + 200 * EXACT.states),
        runtime=minutes(10 + 7 * len(OPTIMAL.costs) * EXACT.states),
    params:
        advice=EXACT.map_settings,
        grid=OPTIMAL.model_dump(mode="json", exclude={"ai_priors"}),
    script:
        "../scripts/map_aversion.py"


rule report_optimal:
    input:
        policies="results/advice/optimal.csv",
        maps=[
            f"results/advice/aversion/beta_{right:.12g}_{wrong:.12g}.csv"
            for right, wrong in OPTIMAL.ai_priors
        ],
    output:
        **figure("results/advice/figures/optimal", "advice_optimal", "Advice: open questions"),
        section="results/sections/advice_optimal.json",
    log:
        "results/logs/report_optimal.log",
    resources:
        mem_mb=memory(300),
        runtime=minutes(10),
    params:
        advice=EXACT.policy_settings,
        made_with=CONFIG.at("advice_optimal", *dotted(EXACT.policy_keys + EXACT.map_keys)),
    script:
        "../scripts/report_optimal.py"
