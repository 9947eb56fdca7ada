from whodecides.jobs.fitting import FitJobs
from whodecides.report.fitting.names import FORECAST_TABLES, MODEL_TABLES, REPORT_FILES

FITS = FitJobs(CONFIG.fit, CONFIG.advice)


wildcard_constraints:
    dataset=FITS.names,


rule fits:
    """Fit the models to every data set in `fit.datasets`."""
    input:
        FITS.reports,
    localrule: True


rule read_dataset:
    input:
        data=FITS.data_files,
        columns=FITS.column_map,
    output:
        trials=FITS.file("description/trials.csv"),
        section=FITS.file("description/section.json"),
    log:
        FITS.log("read_dataset.log"),
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=FITS.by_rows(memory, 300, 1500),
        runtime=FITS.by_rows(minutes, 10, 90),
    params:
        code=code_of("read_dataset"),
        dataset=FITS.arguments("columns", "by"),
    script:
        "../scripts/read_dataset.py"


# Which models apply is known only once the data have been read.
checkpoint choose_models:
    input:
        trials=FITS.file("description/trials.csv"),
        models=FITS.own_models,
    output:
        FITS.file("plan.csv"),
    log:
        FITS.log("choose_models.log"),
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=FITS.by_rows(memory, 350, 1500),
        runtime=FITS.by_rows(minutes, 5, 40),
    params:
        code=code_of("choose_models"),
        dataset=FITS.arguments("models", "by", "forecast"),
        fit=FITS.only("forecast_share"),
    script:
        "../scripts/choose_models.py"


rule fit_model:
    input:
        trials=FITS.file("description/trials.csv"),
        model=FITS.own_model,
    output:
        **{name: FITS.file(f"models/{{model}}/{name}.csv") for name in MODEL_TABLES},
        posterior=FITS.file("models/{model}/posterior.nc"),
    log:
        FITS.log("fit_model/{model}.log"),
    conda:
        conda_environment(workflow)
    threads: FITS.threads
    resources:
        mem_mb=FITS.fit_memory,
        runtime=FITS.fit_minutes,
    params:
        code=code_of("fit_model"),
        seed=CONFIG.seed,
        model=FITS.entry,
        dataset=FITS.arguments("by"),
        fit=FITS.only("predictive_runs"),
        advice=FITS.beliefs,
    script:
        "../scripts/fit_model.py"


rule forecast_model:
    input:
        trials=FITS.file("description/trials.csv"),
        model=FITS.own_model,
    output:
        **{name: FITS.file(f"models/{{model}}/{name}.csv") for name in FORECAST_TABLES},
    log:
        FITS.log("forecast_model/{model}.log"),
    conda:
        conda_environment(workflow)
    threads: FITS.threads
    resources:
        mem_mb=FITS.fit_memory,
        runtime=FITS.fit_minutes,
    params:
        code=code_of("forecast_model"),
        seed=CONFIG.seed,
        model=FITS.entry,
        dataset=FITS.arguments("by"),
        fit=FITS.only("forecast_share"),
        advice=FITS.beliefs,
    script:
        "../scripts/forecast_model.py"


rule report_fits:
    input:
        results=lambda w: FITS.results(w, checkpoints.choose_models.get(**w).output[0]),
        plan=FITS.file("plan.csv"),
        description=FITS.file("description/section.json"),
    output:
        [FITS.file(name) for name in REPORT_FILES],
    log:
        FITS.log("report_fits.log"),
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=FITS.by_rows(memory, 400, 4000),
        runtime=FITS.by_rows(minutes, 15, 200),
    params:
        code=code_of("report_fits"),
        template=fingerprint(PAGE_TEMPLATE),
        dataset=FITS.arguments("by", "forecast"),
    script:
        "../scripts/report_fits.py"
