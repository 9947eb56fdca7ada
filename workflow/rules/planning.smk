from whodecides.jobs.analyses import PowerJobs, RecoveryJobs

RECOVERY = RecoveryJobs(CONFIG)
POWER = PowerJobs(CONFIG)
RECOVERY_TABLES = ("fits", "estimates", "confusion", "parameters")
RECOVERY_FIGURES = expand("results/recovery/figures/{name}", name=["confusion", "parameters"])


rule recovery:
    """Can the fits be trusted? Every model fitted to studies that each of them simulated."""
    input:
        in_report("recovery"),
        expand("results/recovery/{name}.csv", name=RECOVERY_TABLES),
        expand("{stem}.{kind}", stem=RECOVERY_FIGURES, kind=FIGURE_KINDS),


rule power:
    """How many participants? Power over participants and trials."""
    input:
        in_report("power"),
        "results/power/power.csv",
        figure_files("results/power/figures/power").values(),


rule recover_model:
    input:
        RECOVERY.files.inputs,
    output:
        "results/recovery/fits/{generating}/{study}/{fitted}.json",
    log:
        "results/logs/recover_model/{generating}/{study}/{fitted}.log",
    wildcard_constraints:
        generating=r"[\w-]+",
        study=r"[1-9]\d*",
        fitted=r"[\w-]+",
    resources:
        mem_mb=memory(RECOVERY.megabytes),
        runtime=minutes(5 * RECOVERY.seconds),
    params:
        seed=CONFIG.seed,
        files=RECOVERY.files.digests,
        response=RECOVERY.response,
        models=RECOVERY.models,
        advice=RECOVERY.advice,
        recovery=CONFIG.recovery.model_dump(mode="json", include={"people", "sampler"}),
        percept_nodes=CONFIG.fit.percept_nodes,
    script:
        "../scripts/recover_model.py"


rule tabulate_recovery:
    input:
        RECOVERY.fits,
    output:
        **{name: f"results/recovery/{name}.csv" for name in RECOVERY_TABLES},
    log:
        "results/logs/tabulate_recovery.log",
    resources:
        mem_mb=memory(250 + 10 * RECOVERY.trials / 2000),
        runtime=minutes(5 + len(RECOVERY.studies) * RECOVERY.trials / 2000),
    script:
        "../scripts/tabulate_recovery.py"


rule report_recovery:
    input:
        **rules.tabulate_recovery.output,
    output:
        expand("{stem}.{kind}", stem=RECOVERY_FIGURES, kind=["pdf", "csv"]),
        **{
            name: report(
                f"results/recovery/figures/{name}.png",
                caption=f"../report/recovery_{name}.rst",
                category="Planning",
            )
            for name in ("confusion", "parameters")
        },
        section="results/sections/recovery.json",
    log:
        "results/logs/report_recovery.log",
    localrule: True
    resources:
        mem_mb=memory(400),
        runtime=minutes(10),
    params:
        made_with=RECOVERY.made_with,
    script:
        "../scripts/report_recovery.py"


rule simulate_studies:
    input:
        POWER.files.inputs,
    output:
        "results/power/studies/{first}-{last}.csv",
    log:
        "results/logs/simulate_studies/{first}-{last}.log",
    wildcard_constraints:
        first=r"[1-9]\d*",
        last=r"[1-9]\d*",
    resources:
        mem_mb=memory(CONFIG.power.memory_mb),
        runtime=minutes(5 * POWER.seconds),
    params:
        seed=CONFIG.seed,
        files=POWER.files.digests,
        advice=POWER.advice,
        power=CONFIG.power.model_dump(mode="json", exclude={"studies", "alpha"}),
        percept_nodes=CONFIG.fit.percept_nodes,
    script:
        "../scripts/simulate_studies.py"


rule report_power:
    input:
        POWER.batches,
    output:
        **figure("results/power/figures/power", "power", "Planning"),
        table="results/power/power.csv",
        section="results/sections/power.json",
    log:
        "results/logs/report_power.log",
    localrule: True
    resources:
        mem_mb=memory(300),
        runtime=minutes(6),
    params:
        advice=POWER.advice,
        made_with=POWER.made_with,
    script:
        "../scripts/report_power.py"
