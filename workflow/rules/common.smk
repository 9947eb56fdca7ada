from pathlib import Path

from whodecides.config import Config, load_config
from whodecides.errors import exit_on_bad_input
from whodecides.fingerprint import fingerprint
from whodecides.jobs.delegation import STUDY_PATTERN, DelegationJobs
from whodecides.jobs.outputs import require_writable
from whodecides.jobs.rules import (
    FIGURE_KINDS,
    PAGE_TEMPLATE,
    code_of,
    conda_environment,
    figure_files,
    in_report,
    memory,
    minutes,
    resource_file,
)
from whodecides.jobs.supervision import note_a_cluster, quote_python_for_the_shell, supervise

quote_python_for_the_shell()

# Used as a module, it takes its settings from `config:` alone. The files are the other workflow's.
STANDS_ALONE = workflow.modifier.is_main_snakefile()

with exit_on_bad_input():
    require_writable(".snakemake")  # Snakemake itself would end in a traceback
    own_file = Path("config/config.yaml")
    files = [own_file] * own_file.exists() + list(workflow.config_settings.configfiles)
    CONFIG = load_config(files if STANDS_ALONE else [], config)

if STANDS_ALONE:
    supervise(workflow)

GRIDS = DelegationJobs(CONFIG)
