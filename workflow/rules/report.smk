rule join_claims:
    input:
        expand("results/{study}/claims.csv", study=["advice", "delegation"]),
    output:
        report("results/claims.csv", caption="../report/claims.rst", category="Verdicts"),
    log:
        "results/logs/join_claims.log",
    localrule: True
    resources:
        mem_mb=memory(120),
        runtime=minutes(1),
    script:
        "../scripts/join_claims.py"


rule write_report:
    input:
        REPORT.wanted_sections,
    output:
        "results/report.html",
    log:
        "results/logs/write_report.log",
    localrule: True
    resources:
        mem_mb=memory(200),
        runtime=minutes(2),
    params:
        others=REPORT.other_sections,
        template=fingerprint(PAGE_TEMPLATE),
        settings=CONFIG.model_dump(mode="json"),
        defaults=Config().model_dump(mode="json"),
    script:
        "../scripts/write_report.py"
