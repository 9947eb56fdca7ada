from whodecides.advice.fitting.files import MODEL_TABLES, REPORT_FILES, USE_FILE, step_of
from whodecides.jobs.analyses import FitJobs

FITS = FitJobs(CONFIG.fit)
FIT_FILES = FITS.user_files


wildcard_constraints:
    dataset=FITS.names,


rule fits:
    """Fit the models to every data set in `fit.datasets`."""
    input:
        FITS.reports,
    localrule: True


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
        seed=CONFIG.seed,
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
        [FITS.file(name) for name in step_of("{model}").files],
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
        [FITS.file(name) for name in step_of("{model}", forecast=True).files],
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
        files=FIT_FILES.inputs,
    output:
        [FITS.file(name) for name in REPORT_FILES],
        directory(FITS.file("figures")),
        directory(FITS.file("description")),
        FITS.file("description/trials.csv"),
    log:
        FITS.log("report_fits.log"),
    resources:
        mem_mb=FITS.by_rows(memory, 500, 5000),
        runtime=FITS.by_rows(minutes, 25, 300),
    params:
        files=FIT_FILES.digests,
        template=fingerprint(PAGE_TEMPLATE),
        dataset=FITS.arguments(),
        fit=FITS.only(),
        seed=CONFIG.seed,
        advice=CONFIG.advice.beliefs,
    script:
        "../scripts/report_fits.py"
