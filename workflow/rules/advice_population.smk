POPULATION = CONFIG.advice_population
POPULATION_CHAINS = expand(
    "results/advice/population/final/chain_{chain}.csv", chain=range(1, POPULATION.chains + 1)
)


rule advice_population:
    """A population of people who differ, fitted to the published participants."""
    input:
        "results/advice/population.csv",
        in_report("advice_population"),
        **figure_files("results/advice/figures/population"),
    localrule: True


rule summarise_published:
    input:
        by_participant=WORKFLOW_FILES.resource("kumar2021/by_participant.csv"),
        by_confidence=WORKFLOW_FILES.resource("kumar2021/by_confidence.csv"),
    output:
        "results/advice/population/observed.csv",
    log:
        "results/logs/summarise_published.log",
    localrule: True
    resources:
        mem_mb=memory(250),
        runtime=minutes(3),
    script:
        "../scripts/summarise_published.py"


rule simulate_bank:
    input:
        branch(evaluate("{stage} == 'final'"), then="results/advice/population/pilot/chain_1.csv"),
    output:
        "results/advice/population/{stage}/bank.csv",
    log:
        "results/logs/simulate_bank/{stage}.log",
    wildcard_constraints:
        stage="pilot|final",
    resources:
        mem_mb=memory(400 + POPULATION.bank / 1000),
        runtime=minutes(10 + POPULATION.bank / 1000),
    params:
        seed=CONFIG.seed,
        advice=ADVICE.simulated(),
        fit=POPULATION.model_dump(mode="json", include={"traits", "bank"}),
    script:
        "../scripts/simulate_bank.py"


rule fit_population:
    input:
        bank="results/advice/population/{stage}/bank.csv",
        observed="results/advice/population/observed.csv",
    output:
        "results/advice/population/{stage}/chain_{chain}.csv",
    log:
        "results/logs/fit_population/{stage}_{chain}.log",
    wildcard_constraints:
        stage="pilot|final",
        chain=r"\d+",
    resources:
        mem_mb=memory(600 + POPULATION.bank / 1000),
        runtime=minutes(30 + POPULATION.draws * (0.1 + POPULATION.bank / 400_000)),
    params:
        seed=CONFIG.seed,
        advice=ADVICE.simulated(),
        fit=POPULATION.model_dump(mode="json", include={"traits", "draws"}),
    script:
        "../scripts/fit_population.py"


rule predict_groups:
    input:
        branch(evaluate("{model} == 'population'"), then=POPULATION_CHAINS),
    output:
        "results/advice/population/groups/{model}.csv",
    log:
        "results/logs/predict_groups/{model}.log",
    wildcard_constraints:
        model="|".join([*ADVICE.models, "population"]),
    resources:
        mem_mb=memory(400 + POPULATION.groups / 50),
        runtime=minutes(10 + POPULATION.groups / 25),
    params:
        seed=CONFIG.seed,
        advice=ADVICE.simulated(),
        fit=POPULATION.model_dump(mode="json", include={"traits", "groups"}),
    script:
        "../scripts/predict_groups.py"


rule report_population:
    input:
        observed="results/advice/population/observed.csv",
        bank="results/advice/population/final/bank.csv",
        chains=POPULATION_CHAINS,
        groups=expand(
            "results/advice/population/groups/{model}.csv", model=[*ADVICE.models, "population"]
        ),
    output:
        **figure("results/advice/figures/population", "advice_population", "Advice: open questions"),
        table="results/advice/population.csv",
        further="results/advice/population/further.csv",
        parameters="results/advice/population/parameters.csv",
        checks="results/advice/population/checks.csv",
        section="results/sections/advice_population.json",
    log:
        "results/logs/report_population.log",
    resources:
        mem_mb=memory(350 + POPULATION.bank / 1000),
        runtime=minutes(10 + POPULATION.groups * POPULATION.bank / 1e7),
    params:
        seed=CONFIG.seed,
        advice=ADVICE.simulated(),
        fit=POPULATION.model_dump(mode="json", include={"traits"}),
        made_with=CONFIG.at("seed", "advice_population", *dotted(ADVICE.simulated())),
    script:
        "../scripts/report_population.py"
