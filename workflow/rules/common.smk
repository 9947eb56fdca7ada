from pathlib import Path

from whodecides.config import Config, load_config
from whodecides.errors import exit_on_bad_input
from whodecides.fingerprint import fingerprint
from whodecides.jobs.delegation import STUDY_PATTERN, DelegationJobs
from whodecides.jobs.rules import (
    FIGURE_KINDS,
    PAGE_TEMPLATE,
    code_of,
    figure_files,
    in_report,
    memory,
    minutes,
    resource_file,
)

with exit_on_bad_input():
    own_file = Path("config/config.yaml")
    files = [own_file] if own_file.exists() else []
    CONFIG = load_config([*files, *workflow.config_settings.configfiles], config)

GRIDS = DelegationJobs(CONFIG)
