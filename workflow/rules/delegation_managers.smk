from whodecides.papers.managers.settings import own_managers

RIVAL_TABLES = ("managers", "costs", "change")
OWN_MANAGERS = own_managers(CONFIG.delegation_managers)


rule delegation_managers:
    """Other managers beside the paper's: learning, costs, and an agent that changes."""
    input:
        in_report("delegation_managers"),
        expand("results/delegation/{name}.csv", name=RIVAL_TABLES),
        expand("results/delegation/figures/{name}.{kind}", name=RIVAL_TABLES, kind=FIGURE_KINDS),


rule compare_managers:
    input:
        agents=lambda w: GRIDS.team_files("delegation", w.grid),
        own_managers=OWN_MANAGERS.inputs,
    output:
        "results/delegation/rivals/grid{grid}.json",
    log:
        "results/logs/delegation/compare_managers/grid{grid}.log",
    wildcard_constraints:
        grid=r"[1-9]\d*",
    resources:
        mem_mb=memory(GRIDS.rival_mb),
        runtime=minutes(GRIDS.rival_seconds),
    params:
        files=OWN_MANAGERS.digests,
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
    resources:
        mem_mb=memory(300 + CONFIG.delegation.grids),
        runtime=minutes(10),
    params:
        made_with=CONFIG.at("seed", "engine", "delegation", "delegation_managers"),
    script:
        "../scripts/report_managers.py"
