import sys
from importlib.util import find_spec
from pathlib import Path

WORKFLOW_VERSION = "0.3.0"
WORKFLOW_ROOT = Path(str(workflow.current_basedir)).absolute().parent.parent

if not find_spec("whodecides"):  # a fresh clone, whose jobs get their libraries from `--sdm conda`
    sys.path.insert(0, str(WORKFLOW_ROOT / "src"))

from whodecides import __version__ as INSTALLED_VERSION

if INSTALLED_VERSION != WORKFLOW_VERSION:  # before any import that another version may lack
    print(
        f"Error: this workflow is of whodecides {WORKFLOW_VERSION}, but {INSTALLED_VERSION} is "
        f"installed. Run `pip install .` in {WORKFLOW_ROOT}.",
        file=sys.stderr,
    )
    sys.exit(1)

from whodecides.config import Config, load_config
from whodecides._support.errors import exit_on_bad_input
from whodecides._support.files import FIGURE_KINDS
from whodecides._support.fingerprint import fingerprint
from whodecides.jobs import sections, supervision
from whodecides.jobs.papers import (
    STUDY_PATTERN,
    AdviceJobs,
    DelegationJobs,
    dotted,
    millions_of_rows,
    navigator_priority,
)
from whodecides.jobs.rules import (
    PAGE_TEMPLATE,
    complete_rules,
    figure,
    figure_files,
    memory,
    minutes,
    require_writable,
)
from whodecides.jobs.sections import ReportJob
from whodecides.jobs.launch import WorkflowFiles

supervision.quote_python_for_the_shell()

# Used as a module, it takes its settings from `config:` alone. The files are the other workflow's.
STANDS_ALONE = workflow.modifier.is_main_snakefile()

with exit_on_bad_input():
    require_writable(".snakemake")  # Snakemake itself would end in a traceback
    own_file = Path("config/config.yaml")
    files = [own_file] * own_file.exists() + list(workflow.config_settings.configfiles)
    # `config` repeats the files unmigrated, so it serves only where another Snakefile has set it.
    command_line = workflow.config_settings
    only_ours = STANDS_ALONE and config == command_line.overwrite_config
    overrides = command_line.config if only_ours else config
    CONFIG = load_config(files if STANDS_ALONE else [], overrides)

WORKFLOW_FILES = WorkflowFiles(WORKFLOW_ROOT)
if workflow.is_main_process:
    WORKFLOW_FILES.note_unused_source()

if STANDS_ALONE:
    supervision.supervise(workflow)

ADVICE = AdviceJobs(CONFIG.advice, WORKFLOW_FILES)
GRIDS = DelegationJobs(CONFIG)
REPORT = ReportJob(workflow, WORKFLOW_FILES)
in_report = REPORT.asking_for
