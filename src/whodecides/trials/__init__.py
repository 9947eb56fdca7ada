"""People's files, read into the trial table, and the metrics that describe it."""

from whodecides.tables.sources import data_files
from whodecides.tables.table import UserTable, read_data
from whodecides.trials.design import column_named
from whodecides.trials.joining import read_items
from whodecides.trials.reading import Reading, as_trials, read_trials
from whodecides.trials.tidy import write_trials

__all__ = [
    "Reading",
    "UserTable",
    "as_trials",
    "column_named",
    "data_files",
    "read_data",
    "read_items",
    "read_trials",
    "write_trials",
]
