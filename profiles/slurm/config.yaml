# snakemake --profile profiles/slurm. Memory and time come from the rules.
# Your site's account and partition: --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 100
local-cores: 2  # trivial rules run where Snakemake does
retries: 2  # each retry doubles memory and time
latency-wait: 60  # shared disks can be slow to show a new file
keep-going: true
