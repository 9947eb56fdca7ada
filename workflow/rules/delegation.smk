rule delegation:
    """The delegation paper: its figures, its claims and its section of the report."""
    input:
        in_report("delegation"),
        expand("results/delegation/figures/fig{n}.{kind}", n=range(1, 4), kind=FIGURE_KINDS),


rule delegation_fig1:
    input:
        figure_files("results/delegation/figures/fig1").values(),


rule delegation_fig2:
    input:
        figure_files("results/delegation/figures/fig2").values(),


rule delegation_fig3:
    input:
        figure_files("results/delegation/figures/fig3").values(),


rule train_navigator:
    output:
        "results/{study}/navigators/grid{grid}-{kind}{nth}.npz",
    log:
        "results/logs/{study}/train_navigator/grid{grid}-{kind}{nth}.log",
    wildcard_constraints:
        study=STUDY_PATTERN,
        grid=r"[1-9]\d*",
        kind="q|ibl|shortest",
        nth="[1-9]",
    priority: navigator_priority
    resources:
        mem_mb=lambda w, attempt: memory(GRIDS.navigator_mb(w.study))(w, attempt),
        runtime=lambda w, attempt: minutes(GRIDS.navigator_seconds(w.study, w.kind))(w, attempt),
    params:
        seed=CONFIG.seed,
        settings=lambda w: GRIDS.navigator(w.study, w.kind),
    script:
        "../scripts/train_navigator.py"


rule train_managers:
    """All of a grid's scenarios, since one takes hardly longer than starting a job."""
    input:
        lambda w: GRIDS.team_files(w.study, w.grid),
    output:
        "results/{study}/managers/grid{grid}.json",
    log:
        "results/logs/{study}/train_managers/grid{grid}.log",
    wildcard_constraints:
        study=STUDY_PATTERN,
        grid=r"[1-9]\d*",
    resources:
        mem_mb=lambda w, attempt: memory(GRIDS.manager_mb(w.study))(w, attempt),
        runtime=lambda w, attempt: minutes(GRIDS.manager_seconds(w.study))(w, attempt),
    params:
        seed=CONFIG.seed,
        engine=CONFIG.engine,
        settings=lambda w: GRIDS.managing(w.study),
        scenarios=lambda w: GRIDS.settings(w.study).scenarios,
    script:
        "../scripts/train_managers.py"


rule collect_managers:
    input:
        lambda w: GRIDS.manager_files(w.study),
    output:
        lengths="results/{study}/lengths.csv",
        preferences="results/{study}/preferences.csv",
    log:
        "results/logs/{study}/collect_managers.log",
    wildcard_constraints:
        study=STUDY_PATTERN,
    localrule: True
    resources:
        mem_mb=memory(150 + 2 * CONFIG.delegation.grids),
        runtime=minutes(3),
    script:
        "../scripts/collect_rows.py"


rule assess_navigators:
    input:
        lambda w: [file for grid in GRIDS.grids() for file in GRIDS.team_files("delegation", grid)],
    output:
        "results/delegation/navigators.csv",
    log:
        "results/logs/delegation/assess_navigators.log",
    localrule: True
    resources:
        mem_mb=memory(250),
        runtime=minutes(3 + CONFIG.delegation.grids / 10),
    params:
        agents=len(CONFIG.delegation.team),
        max_steps=CONFIG.delegation.game.max_steps,
    script:
        "../scripts/assess_navigators.py"


rule plot_grid:
    output:
        **figure("results/delegation/figures/fig1", "delegation_fig1", "Delegation"),
    log:
        "results/logs/delegation/plot_grid.log",
    localrule: True
    resources:
        mem_mb=memory(280),
        runtime=minutes(5),
    params:
        seed=CONFIG.seed,
        grid=CONFIG.delegation.grid.model_dump(),
        level=CONFIG.delegation.levels[len(CONFIG.delegation.levels) // 2],
        agents=len(CONFIG.delegation.team),
    script:
        "../scripts/plot_grid.py"


rule plot_lengths:
    input:
        "results/delegation/lengths.csv",
    output:
        **figure("results/delegation/figures/fig2", "delegation_fig2", "Delegation"),
    log:
        "results/logs/delegation/plot_lengths.log",
    localrule: True
    resources:
        mem_mb=memory(280),
        runtime=minutes(6),
    params:
        team=CONFIG.delegation.team,
    script:
        "../scripts/plot_lengths.py"


rule plot_preferences:
    input:
        "results/delegation/preferences.csv",
    output:
        **figure("results/delegation/figures/fig3", "delegation_fig3", "Delegation"),
    log:
        "results/logs/delegation/plot_preferences.log",
    localrule: True
    resources:
        mem_mb=memory(280 + CONFIG.delegation.grids),
        runtime=minutes(6),
    script:
        "../scripts/plot_preferences.py"


rule judge_delegation:
    input:
        lengths="results/delegation/lengths.csv",
        preferences="results/delegation/preferences.csv",
    output:
        "results/delegation/claims.csv",
    log:
        "results/logs/delegation/judge_delegation.log",
    localrule: True
    resources:
        mem_mb=memory(150 + CONFIG.delegation.grids),
        runtime=minutes(6),
    params:
        seed=CONFIG.seed,
        team=CONFIG.delegation.team,
    script:
        "../scripts/judge_delegation.py"


rule summarise_delegation:
    input:
        figures=expand("results/delegation/figures/fig{n}.png", n=(1, 2, 3)),
        lengths="results/delegation/lengths.csv",
        navigators="results/delegation/navigators.csv",
        claims="results/delegation/claims.csv",
    output:
        "results/sections/delegation.json",
    log:
        "results/logs/delegation/summarise_delegation.log",
    localrule: True
    resources:
        mem_mb=memory(200),
        runtime=minutes(3),
    params:
        made_with=CONFIG.at("seed", "engine", "delegation"),
    script:
        "../scripts/summarise_delegation.py"
