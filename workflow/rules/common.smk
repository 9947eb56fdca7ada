import sys
from importlib.util import find_spec
from pathlib import Path

if not find_spec("whodecides"):  # a fresh clone, whose jobs get their libraries from `--sdm conda`
    sys.path.insert(0, str(Path(str(workflow.current_basedir)).parent.parent / "src"))

from whodecides.config import Config, load_config
from whodecides.errors import exit_on_bad_input
from whodecides.files import FIGURE_KINDS
from whodecides.fingerprint import fingerprint
from whodecides.jobs import console, supervision
from whodecides.jobs.advice_rules import AdviceJobs, dotted, millions_of_rows
from whodecides.jobs.delegation import STUDY_PATTERN, DelegationJobs, navigator_priority
from whodecides.jobs.outputs import require_writable
from whodecides.jobs.rules import (
    PAGE_TEMPLATE,
    complete_rules,
    figure,
    figure_files,
    memory,
    minutes,
    resource_file,
)
from whodecides.jobs.sections import ReportJob

supervision.quote_python_for_the_shell()

# Used as a module, it takes its settings from `config:` alone. The files are the other workflow's.
STANDS_ALONE = workflow.modifier.is_main_snakefile()

with exit_on_bad_input():
    require_writable(".snakemake")  # Snakemake itself would end in a traceback
    own_file = Path("config/config.yaml")
    files = [own_file] * own_file.exists() + list(workflow.config_settings.configfiles)
    CONFIG = load_config(files if STANDS_ALONE else [], config)

if STANDS_ALONE:
    supervision.supervise(workflow)

ADVICE = AdviceJobs(CONFIG.advice)
GRIDS = DelegationJobs(CONFIG)
REPORT = ReportJob(workflow)
in_report = REPORT.asking_for
