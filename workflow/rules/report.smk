rule join_claims:
    input:
        expand("results/{study}/claims.csv", study=["advice", "delegation"]),
    output:
        report("results/claims.csv", caption="../report/claims.rst", category="Verdicts"),
    log:
        "results/logs/join_claims.log",
    localrule: True
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(120),
        runtime=minutes(1),
    params:
        code=code_of("join_claims"),
    script:
        "../scripts/join_claims.py"


rule write_report:
    input:
        expand("results/sections/{study}.json", study=["advice", "delegation"]),
    output:
        "results/report.html",
    log:
        "results/logs/write_report.log",
    localrule: True
    conda:
        conda_environment(workflow)
    threads: 1
    resources:
        mem_mb=memory(200),
        runtime=minutes(2),
    params:
        code=code_of("write_report"),
        template=fingerprint(PAGE_TEMPLATE),
        settings=CONFIG.model_dump(mode="json"),
        defaults=Config().model_dump(mode="json"),
    script:
        "../scripts/write_report.py"


# As an input of `write_report`, an optional section would be rebuilt by the default target.
use rule write_report as add_to_report with:
    input:
        "results/sections/{name}.json",
    output:
        "results/sections/.{name}.shown",
    log:
        "results/logs/add_to_report/{name}.log",
