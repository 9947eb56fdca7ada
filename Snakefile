# Beside this file, Snakemake finds profiles/default.


include: "workflow/Snakefile"


if STANDS_ALONE:  # `include` does not pass a default target on
    workflow.default_target = "papers"
