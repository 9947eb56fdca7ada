rule advice:
    """The advice paper: its figures, its claims and its section of the report."""
    input:
        in_report("advice"),
        expand("results/advice/figures/fig{n}.{kind}", n=range(1, 7), kind=FIGURE_KINDS),
    localrule: True


rule advice_fig1:
    input:
        **figure_files("results/advice/figures/fig1"),
    localrule: True


rule advice_fig2:
    input:
        **figure_files("results/advice/figures/fig2"),
    localrule: True


rule advice_fig3:
    input:
        **figure_files("results/advice/figures/fig3"),
    localrule: True


rule advice_fig4:
    input:
        **figure_files("results/advice/figures/fig4"),
    localrule: True


rule advice_fig5:
    input:
        **figure_files("results/advice/figures/fig5"),
    localrule: True


rule advice_fig6:
    input:
        **figure_files("results/advice/figures/fig6"),
    localrule: True


rule generate_stimuli:
    output:
        "results/advice/stimuli.csv",
    log:
        "results/logs/generate_stimuli.log",
    resources:
        mem_mb=memory(150 + 100 * ADVICE.millions),
        runtime=minutes(2 + 4 * ADVICE.millions),
    params:
        seed=CONFIG.seed,
        advice=ADVICE.only("participants", "trials", "max_coherence"),
    script:
        "../scripts/generate_stimuli.py"


if CONFIG.advice.replay:

    rule replay_people:
        input:
            people=ADVICE.people.inputs,
        output:
            "results/advice/trials/{model}.csv",
        log:
            "results/logs/replay_people/{model}.log",
        wildcard_constraints:
            model="|".join(ADVICE.simulations),
        resources:
            mem_mb=memory(300 + 500 * ADVICE.millions + ADVICE.sampling_mb),
            runtime=minutes(5 + 200 * ADVICE.millions + ADVICE.sampling_seconds),
        params:
            files=ADVICE.people.digests,
            seed=CONFIG.seed,
            advice=ADVICE.simulation_settings,
        script:
            "../scripts/replay_people.py"

else:

    rule simulate_people:
        input:
            stimuli="results/advice/stimuli.csv",
        output:
            "results/advice/trials/{model}.csv",
        log:
            "results/logs/simulate_people/{model}.log",
        wildcard_constraints:
            model="|".join(ADVICE.simulations),
        resources:
            mem_mb=memory(300 + 250 * ADVICE.millions + ADVICE.sampling_mb),
            runtime=minutes(5 + 15 * ADVICE.millions + ADVICE.sampling_seconds),
        params:
            seed=CONFIG.seed,
            advice=ADVICE.simulation_settings,
        script:
            "../scripts/simulate_people.py"


rule plot_advice_task:
    output:
        **figure("results/advice/figures/fig1", "advice_fig1", "Advice"),
    log:
        "results/logs/plot_advice_task.log",
    resources:
        mem_mb=memory(300 + 8 * ADVICE.dots_mb),
        runtime=minutes(4),
    params:
        seed=CONFIG.seed,
        advice=ADVICE.only("max_coherence", "kinematogram"),
    script:
        "../scripts/plot_advice_task.py"


rule animate_dots:
    output:
        report(
            "results/advice/figures/kinematograms.gif",
            caption="../report/advice_dots.rst",
            category="Advice",
        ),
    log:
        "results/logs/animate_dots.log",
    resources:
        mem_mb=memory(300 + 8 * ADVICE.dots_mb),
        runtime=minutes(4),
    params:
        seed=CONFIG.seed,
        advice=ADVICE.only("max_coherence", "kinematogram"),
    script:
        "../scripts/animate_dots.py"


rule plot_advice_beliefs:
    input:
        ADVICE.tables("basic"),
    output:
        **figure("results/advice/figures/fig2", "advice_fig2", "Advice"),
    log:
        "results/logs/plot_advice_beliefs.log",
    resources:
        mem_mb=memory(300 + 250 * ADVICE.millions),
        runtime=minutes(4 + 5 * ADVICE.millions),
    params:
        advice=ADVICE.basic_beliefs,
    script:
        "../scripts/plot_advice_beliefs.py"


rule plot_advice_rasters:
    input:
        people=ADVICE.people.inputs,
        tables=ADVICE.tables(),
    output:
        **figure("results/advice/figures/fig3", "advice_fig3", "Advice"),
    log:
        "results/logs/plot_advice_rasters.log",
    resources:
        mem_mb=memory(300 + 250 * ADVICE.millions),
        runtime=minutes(4 + 5 * ADVICE.millions),
    params:
        files=ADVICE.people.digests,
        published=not CONFIG.advice.empirical,
    script:
        "../scripts/plot_advice_rasters.py"


rule plot_advice_rates:
    input:
        people=ADVICE.people.inputs,
        tables=ADVICE.tables(),
    output:
        **figure("results/advice/figures/fig4", "advice_fig4", "Advice"),
    log:
        "results/logs/plot_advice_rates.log",
    resources:
        mem_mb=memory(300 + 250 * ADVICE.millions),
        runtime=minutes(4 + 5 * ADVICE.millions),
    params:
        files=ADVICE.people.digests,
        published=not CONFIG.advice.empirical,
    script:
        "../scripts/plot_advice_rates.py"


rule plot_advice_observer:
    output:
        **figure("results/advice/figures/fig5", "advice_fig5", "Advice"),
    log:
        "results/logs/plot_advice_observer.log",
    resources:
        mem_mb=memory(300),
        runtime=minutes(4),
    params:
        advice=ADVICE.only(
            "max_coherence", "perceptual_noise", "medium_confidence", "high_confidence"
        ),
    script:
        "../scripts/plot_advice_observer.py"


rule plot_advice_confidence:
    input:
        people=ADVICE.people.inputs,
        tables=ADVICE.tables("difficulty"),
    output:
        **figure("results/advice/figures/fig6", "advice_fig6", "Advice"),
    log:
        "results/logs/plot_advice_confidence.log",
    resources:
        mem_mb=memory(300 + 250 * ADVICE.millions),
        runtime=minutes(4 + 5 * ADVICE.millions),
    params:
        files=ADVICE.people.digests,
        published=not CONFIG.advice.empirical,
    script:
        "../scripts/plot_advice_confidence.py"


rule judge_advice_claims:
    input:
        ADVICE.tables(*ADVICE.simulations),
    output:
        "results/advice/claims.csv",
    log:
        "results/logs/judge_advice_claims.log",
    resources:
        mem_mb=memory(300 + 250 * ADVICE.millions),
        runtime=minutes(5 + 10 * ADVICE.millions),
    params:
        seed=CONFIG.seed,
        advice=ADVICE.only("perceptual_noise", "replay"),
    script:
        "../scripts/judge_advice_claims.py"


rule write_advice_section:
    input:
        people=ADVICE.people.inputs,
        tables=ADVICE.tables(),
        claims="results/advice/claims.csv",
        pictures=[
            *expand("results/advice/figures/fig{n}.png", n=range(1, 7)),
            "results/advice/figures/kinematograms.gif",
        ],
    output:
        "results/sections/advice.json",
    log:
        "results/logs/write_advice_section.log",
    resources:
        mem_mb=memory(300 + 250 * ADVICE.millions),
        runtime=minutes(4 + 5 * ADVICE.millions),
    params:
        files=ADVICE.people.digests,
        published=not CONFIG.advice.empirical,
        made_with=CONFIG.at("seed", "advice"),
    script:
        "../scripts/write_advice_section.py"
