# Snakemake reads this by itself. Resources stay in the rules: defaults here would erase a site's.
rerun-incomplete: true  # after a kill, redo the unfinished jobs without being asked
scheduler: greedy  # the default solves an integer program between jobs, while cores stand idle
# Not `code`, which goes by a script's date. Each rule has a digest of its code among its params.
rerun-triggers: [mtime, params, input, software-env]
