from pathlib import Path

from whodecides.config import load_config
from whodecides.errors import exit_on_bad_input
from whodecides.jobs.delegation import STUDY_PATTERN, DelegationJobs
from whodecides.jobs.rules import code_of, figure_files, memory, minutes, resource_file

with exit_on_bad_input():
    own_file = Path("config/config.yaml")
    files = [own_file] if own_file.exists() else []
    CONFIG = load_config([*files, *workflow.config_settings.configfiles], config)

GRIDS = DelegationJobs(CONFIG)
