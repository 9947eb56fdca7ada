rule delegation_sweeps:
    """Other walls, error rates, teams and readings of the delegation paper."""
    input:
        in_report("delegation_sweeps"),
        "results/delegation/sweeps.csv",
        figure_files("results/delegation/figures/sweeps").values(),


rule judge_sweeps:
    input:
        lengths=lambda w: expand("results/{study}/lengths.csv", study=GRIDS.studies),
        preferences=lambda w: expand("results/{study}/preferences.csv", study=GRIDS.studies),
    output:
        sweeps="results/delegation/sweeps.csv",
        omitted="results/delegation/omitted_claims.csv",
        claims="results/delegation/sweep_claims.csv",
    log:
        "results/logs/delegation/judge_sweeps.log",
    resources:
        mem_mb=memory(200 + 2 * CONFIG.delegation.grids),
        runtime=minutes(20 + CONFIG.delegation.grids),
    params:
        seed=CONFIG.seed,
        teams=lambda w: GRIDS.teams,
    script:
        "../scripts/judge_sweeps.py"


rule report_sweeps:
    input:
        **rules.judge_sweeps.output,
    output:
        **figure("results/delegation/figures/sweeps", "delegation_sweeps", "Delegation"),
        section="results/sections/delegation_sweeps.json",
    log:
        "results/logs/delegation/report_sweeps.log",
    localrule: True
    resources:
        mem_mb=memory(300),
        runtime=minutes(6),
    params:
        impossible=lambda w: GRIDS.impossible_variants,
        made_with=CONFIG.at("seed", "engine", "delegation", "delegation_sweeps"),
    script:
        "../scripts/report_sweeps.py"
