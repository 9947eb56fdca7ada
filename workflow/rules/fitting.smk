from whodecides.inference.results.names import (
    FIGURES,
    FORECAST_TABLES,
    MODEL_TABLES,
    REPORT_FILES,
    USE_FILE,
)
from whodecides.jobs.fitting import FitJobs

FITS = FitJobs(CONFIG.fit)
FIT_FILES, DATA_FILES = FITS.user_files(), FITS.user_files(with_models=False)


wildcard_constraints:
    dataset=FITS.names,


rule fits:
    """Fit the models to every data set in `fit.datasets`."""
    input:
        FITS.reports,
    localrule: True


rule read_dataset:
    input:
        DATA_FILES.inputs,
    output:
        folder=directory(FITS.file("description")),
        trials=FITS.file("description/trials.csv"),
        section=FITS.file("description/section.json"),
    log:
        FITS.log("read_dataset.log"),
    resources:
        mem_mb=FITS.by_rows(memory, 300, 1500),
        runtime=FITS.by_rows(minutes, 10, 90),
    params:
        files=DATA_FILES.digests,
        dataset=FITS.arguments("models", "forecast", "predict", "priors", "fixed", "reference"),
    script:
        "../scripts/read_dataset.py"


# Which models apply is known only once the data have been read.
checkpoint choose_models:
    input:
        FIT_FILES.inputs,
    output:
        FITS.file("plan.csv"),
    log:
        FITS.log("choose_models.log"),
    resources:
        mem_mb=FITS.by_rows(memory, 500, 4000),
        runtime=FITS.by_rows(minutes, 15, 600),
    params:
        files=FIT_FILES.digests,
        dataset=FITS.arguments(),
        fit=FITS.only("forecast_share"),
        advice=CONFIG.advice.beliefs,
    script:
        "../scripts/choose_models.py"


# The plan is no input here, since a change to the other models must not redo this one.
rule fit_model:
    input:
        FIT_FILES.inputs,
    output:
        [FITS.file(f"models/{{model}}/{name}.csv") for name in MODEL_TABLES],
        FITS.file("models/{model}/posterior.nc"),
    log:
        FITS.log("fit_model/{model}.log"),
    threads: CONFIG.fit.sampler.threads
    resources:
        mem_mb=FITS.fit_memory,
        runtime=FITS.fit_minutes,
    params:
        files=FIT_FILES.digests,
        seed=CONFIG.seed,
        response=FITS.response,
        dataset=FITS.arguments("forecast"),
        fit=FITS.only("predictive_runs"),
        advice=CONFIG.advice.beliefs,
    script:
        "../scripts/fit_model.py"


rule forecast_model:
    input:
        FIT_FILES.inputs,
    output:
        [FITS.file(f"models/{{model}}/{name}.csv") for name in FORECAST_TABLES],
    log:
        FITS.log("forecast_model/{model}.log"),
    threads: CONFIG.fit.sampler.threads
    resources:
        mem_mb=FITS.fit_memory,
        runtime=FITS.fit_minutes,
    params:
        files=FIT_FILES.digests,
        seed=CONFIG.seed,
        response=FITS.response,
        dataset=FITS.arguments("forecast"),
        fit=FITS.only("forecast_share"),
        advice=CONFIG.advice.beliefs,
    script:
        "../scripts/fit_model.py"


rule write_use_config:
    input:
        [FITS.file(f"models/advice_use/{name}.csv") for name in MODEL_TABLES],
    output:
        FITS.file(USE_FILE),
    log:
        FITS.log("write_use_config.log"),
    localrule: True
    resources:
        mem_mb=FITS.by_rows(memory, 300, 500),
        runtime=FITS.by_rows(minutes, 5, 20),
    params:
        fixed=lambda w: FITS.dataset(w).fixed,
    script:
        "../scripts/write_use_config.py"


rule report_fits:
    input:
        results=lambda w: FITS.results(w, checkpoints.choose_models.get(**w).output[0]),
        plan=FITS.file("plan.csv"),
        description=FITS.file("description/section.json"),
    output:
        [FITS.file(name) for name in REPORT_FILES],
        directory(FITS.file(FIGURES)),
    log:
        FITS.log("report_fits.log"),
    resources:
        mem_mb=FITS.by_rows(memory, 400, 4000),
        runtime=FITS.by_rows(minutes, 15, 200),
    params:
        files=FIT_FILES.digests,
        template=fingerprint(PAGE_TEMPLATE),
        dataset=FITS.arguments(),
        fit=FITS.only(),
    script:
        "../scripts/report_fits.py"
