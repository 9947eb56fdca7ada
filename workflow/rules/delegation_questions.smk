RIVAL_TABLES = ("managers", "costs", "change")


rule delegation_managers:
    """Other managers beside the paper's: learning, costs, and an agent that changes."""
    input:
        in_report("delegation_managers"),
        expand("results/delegation/{name}.csv", name=RIVAL_TABLES),
        expand("results/delegation/figures/{name}.{kind}", name=RIVAL_TABLES, kind=FIGURE_KINDS),


rule delegation_sweeps:
    """Other walls, error rates, teams and readings of the delegation paper."""
    input:
        in_report("delegation_sweeps"),
        "results/delegation/sweeps.csv",
        figure_files("results/delegation/figures/sweeps").values(),


rule compare_managers:
    input:
        agents=lambda w: GRIDS.team_files("delegation", w.grid),
        own_managers=GRIDS.manager_files,
    output:
        "results/delegation/rivals/grid{grid}.json",
    log:
        "results/logs/delegation/compare_managers/grid{grid}.log",
    wildcard_constraints:
        grid=r"[1-9]\d*",
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(GRIDS.rival_mb),
        runtime=minutes(GRIDS.rival_seconds),
    params:
        code=code_of("compare_managers"),
        seed=CONFIG.seed,
        rules=GRIDS.managing(),
        scenarios=CONFIG.delegation.scenarios,
        settings=CONFIG.delegation_managers.model_dump(mode="json"),
    script:
        "../scripts/compare_managers.py"


use rule collect_managers as collect_rivals with:
    input:
        expand("results/delegation/rivals/grid{grid}.json", grid=GRIDS.grids()),
    output:
        **{name: f"results/delegation/{name}.csv" for name in RIVAL_TABLES},
    log:
        "results/logs/delegation/collect_rivals.log",


rule report_managers:
    input:
        **{name: f"results/delegation/{name}.csv" for name in RIVAL_TABLES},
    output:
        expand("results/delegation/figures/{name}.{kind}", name=RIVAL_TABLES, kind=["pdf", "csv"]),
        **{
            name: report(
                f"results/delegation/figures/{name}.png",
                caption=f"../report/delegation_{name}.rst",
                category="Delegation",
            )
            for name in RIVAL_TABLES
        },
        section="results/sections/delegation_managers.json",
    log:
        "results/logs/delegation/report_managers.log",
    localrule: True
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(300 + CONFIG.delegation.grids),
        runtime=minutes(10),
    params:
        code=code_of("report_managers"),
        made_with=CONFIG.at("seed", "engine", "delegation", "delegation_managers"),
    script:
        "../scripts/report_managers.py"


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
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(200 + 2 * CONFIG.delegation.grids),
        runtime=minutes(20 + CONFIG.delegation.grids),
    params:
        code=code_of("judge_sweeps"),
        seed=CONFIG.seed,
        teams=lambda w: GRIDS.teams,
    script:
        "../scripts/judge_sweeps.py"


rule report_sweeps:
    input:
        **rules.judge_sweeps.output,
    output:
        png=report(
            "results/delegation/figures/sweeps.png",
            caption="../report/delegation_sweeps.rst",
            category="Delegation",
        ),
        pdf="results/delegation/figures/sweeps.pdf",
        csv="results/delegation/figures/sweeps.csv",
        section="results/sections/delegation_sweeps.json",
    log:
        "results/logs/delegation/report_sweeps.log",
    localrule: True
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(300),
        runtime=minutes(6),
    params:
        code=code_of("report_sweeps"),
        impossible=lambda w: GRIDS.impossible_variants,
        made_with=CONFIG.at("seed", "engine", "delegation", "delegation_sweeps"),
    script:
        "../scripts/report_sweeps.py"
