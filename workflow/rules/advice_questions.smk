from whodecides.jobs.advice_rules import millions_of_rows
from whodecides.jobs.question_rules import AdviserJobs, QuestionJobs, dotted

QUESTIONS = QuestionJobs(CONFIG.advice)
ADVISERS = AdviserJobs(CONFIG.advice_advisers, CONFIG.advice)
OPTIMAL = CONFIG.advice_optimal
POPULATION = CONFIG.advice_population
SENSITIVITY = CONFIG.advice_sensitivity
POPULATION_CHAINS = expand(
    "results/advice/population/final/chain_{chain}.csv", chain=range(1, POPULATION.chains + 1)
)
SIMULATED_MILLIONS = CONFIG.advice.participants * CONFIG.advice.trials / 1e6


rule advice_optimal:
    """Is aversion near-optimal? The bandits against the exact best policy."""
    input:
        "results/advice/optimal.csv",
        in_report("advice_optimal"),
        **figure_files("results/advice/figures/optimal"),
    localrule: True


rule advice_population:
    """A population of people who differ, fitted to the published participants."""
    input:
        "results/advice/population.csv",
        in_report("advice_population"),
        **figure_files("results/advice/figures/population"),
    localrule: True


rule advice_sensitivity:
    """The claims under each reading of the paper, over many seeds."""
    input:
        "results/advice/sensitivity.csv",
        in_report("advice_sensitivity"),
        **figure_files("results/advice/figures/sensitivity"),
    localrule: True


rule advice_advisers:
    """How simulated people would use an AI that sees the dots, or a classifier of your own."""
    input:
        "results/advice/advisers.csv",
        in_report("advice_advisers"),
        **figure_files("results/advice/figures/advisers"),
    localrule: True


rule compare_policies:
    output:
        "results/advice/optimal.csv",
    log:
        "results/logs/compare_policies.log",
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(300 + 120 * QUESTIONS.states),
        runtime=minutes(10 + 30 * QUESTIONS.states),
    params:
        code=code_of("compare_policies"),
        advice=QUESTIONS.policy_settings,
    script:
        "../scripts/compare_policies.py"


rule map_aversion:
    output:
        "results/advice/aversion/beta_{right}_{wrong}.csv",
    log:
        "results/logs/map_aversion/{right}_{wrong}.log",
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(300 + 200 * QUESTIONS.states),
        runtime=minutes(10 + 7 * len(OPTIMAL.costs) * QUESTIONS.states),
    params:
        code=code_of("map_aversion"),
        advice=QUESTIONS.map_settings,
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
        section="results/sections/advice_optimal.json",
        png=report(
            "results/advice/figures/optimal.png",
            caption="../report/advice_optimal.rst",
            category="Advice: open questions",
        ),
        pdf="results/advice/figures/optimal.pdf",
        csv="results/advice/figures/optimal.csv",
    log:
        "results/logs/report_optimal.log",
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(300),
        runtime=minutes(10),
    params:
        code=code_of("report_optimal"),
        advice=QUESTIONS.policy_settings,
        made_with=CONFIG.at("advice_optimal", *dotted(QUESTIONS.policy_keys + QUESTIONS.map_keys)),
    script:
        "../scripts/report_optimal.py"


rule summarise_published:
    input:
        **QUESTIONS.published,
    output:
        "results/advice/population/observed.csv",
    log:
        "results/logs/summarise_published.log",
    localrule: True
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(250),
        runtime=minutes(3),
    params:
        code=code_of("summarise_published"),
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
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(400 + POPULATION.bank / 1000),
        runtime=minutes(10 + POPULATION.bank / 1000),
    params:
        code=code_of("simulate_bank"),
        seed=CONFIG.seed,
        advice=QUESTIONS.simulated(),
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
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(600 + POPULATION.bank / 1000),
        runtime=minutes(30 + POPULATION.draws * (0.1 + POPULATION.bank / 400_000)),
    params:
        code=code_of("fit_population"),
        seed=CONFIG.seed,
        advice=QUESTIONS.simulated(),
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
        model="|".join([*QUESTIONS.models, "population"]),
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(400 + POPULATION.groups / 50),
        runtime=minutes(10 + POPULATION.groups / 25),
    params:
        code=code_of("predict_groups"),
        seed=CONFIG.seed,
        advice=QUESTIONS.simulated(),
        fit=POPULATION.model_dump(mode="json", include={"traits", "groups"}),
    script:
        "../scripts/predict_groups.py"


rule report_population:
    input:
        observed="results/advice/population/observed.csv",
        bank="results/advice/population/final/bank.csv",
        chains=POPULATION_CHAINS,
        groups=expand(
            "results/advice/population/groups/{model}.csv", model=[*QUESTIONS.models, "population"]
        ),
    output:
        table="results/advice/population.csv",
        further="results/advice/population/further.csv",
        parameters="results/advice/population/parameters.csv",
        checks="results/advice/population/checks.csv",
        section="results/sections/advice_population.json",
        png=report(
            "results/advice/figures/population.png",
            caption="../report/advice_population.rst",
            category="Advice: open questions",
        ),
        pdf="results/advice/figures/population.pdf",
        csv="results/advice/figures/population.csv",
    log:
        "results/logs/report_population.log",
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(350 + POPULATION.bank / 1000),
        runtime=minutes(10 + POPULATION.groups * POPULATION.bank / 1e7),
    params:
        code=code_of("report_population"),
        seed=CONFIG.seed,
        advice=QUESTIONS.simulated(),
        fit=POPULATION.model_dump(mode="json", include={"traits"}),
        made_with=CONFIG.at("seed", "advice_population", *dotted(QUESTIONS.simulated())),
    script:
        "../scripts/report_population.py"


rule rerun_claims:
    output:
        "results/advice/sensitivity/{reading}.csv",
    log:
        "results/logs/rerun_claims/{reading}.log",
    wildcard_constraints:
        reading="|".join(SENSITIVITY.readings),
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(300 + 1100 * SIMULATED_MILLIONS),
        runtime=minutes(
            5 + SENSITIVITY.seeds * (0.2 + SENSITIVITY.resamples / 5000 + 20 * SIMULATED_MILLIONS)
        ),
    params:
        code=code_of("rerun_claims"),
        seed=CONFIG.seed,
        seeds=SENSITIVITY.seeds,
        resamples=SENSITIVITY.resamples,
        advice=QUESTIONS.simulated("participants", "trials"),
    script:
        "../scripts/rerun_claims.py"


rule report_sensitivity:
    input:
        expand("results/advice/sensitivity/{reading}.csv", reading=SENSITIVITY.readings),
    output:
        table="results/advice/sensitivity.csv",
        section="results/sections/advice_sensitivity.json",
        png=report(
            "results/advice/figures/sensitivity.png",
            caption="../report/advice_sensitivity.rst",
            category="Advice: open questions",
        ),
        pdf="results/advice/figures/sensitivity.pdf",
        csv="results/advice/figures/sensitivity.csv",
    log:
        "results/logs/report_sensitivity.log",
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(300 + SENSITIVITY.seeds / 20),
        runtime=minutes(10),
    params:
        code=code_of("report_sensitivity"),
        made_with=CONFIG.at(
            "seed", "advice_sensitivity", *dotted(QUESTIONS.simulated("participants", "trials"))
        ),
    script:
        "../scripts/report_sensitivity.py"


rule consult_adviser:
    input:
        ADVISERS.table,
    output:
        "results/advice/advisers/{adviser}.csv",
    log:
        "results/logs/consult_adviser/{adviser}.log",
    wildcard_constraints:
        adviser="|".join(ADVISERS.labels),
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(
            300
            + 400 * (SIMULATED_MILLIONS + millions_of_rows(CONFIG.advice_advisers.tables))
            + 6 * ADVICE.dots_mb
        ),
        runtime=minutes(5 + ADVISERS.seconds),
    params:
        code=code_of("consult_adviser"),
        seed=CONFIG.seed,
        model=CONFIG.advice_advisers.model,
        adviser=ADVISERS.adviser,
        advice=ADVISERS.people,
    script:
        "../scripts/consult_adviser.py"


rule report_advisers:
    input:
        expand("results/advice/advisers/{adviser}.csv", adviser=list(ADVISERS.labels)),
    output:
        table="results/advice/advisers.csv",
        section="results/sections/advice_advisers.json",
        png=report(
            "results/advice/figures/advisers.png",
            caption="../report/advice_advisers.rst",
            category="Advice: open questions",
        ),
        pdf="results/advice/figures/advisers.pdf",
        csv="results/advice/figures/advisers.csv",
    log:
        "results/logs/report_advisers.log",
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(200 + 200 * SIMULATED_MILLIONS),
        runtime=minutes(5 + 3 * len(ADVISERS.labels) * SIMULATED_MILLIONS),
    params:
        code=code_of("report_advisers"),
        labels=list(ADVISERS.labels.values()),
        cost=CONFIG.advice.cost,
        model=CONFIG.advice_advisers.model,
        made_with=CONFIG.at(
            "seed",
            "advice_advisers",
            *dotted(QUESTIONS.simulated("participants", "trials", "kinematogram")),
        ),
    script:
        "../scripts/report_advisers.py"
