"""Any file or DataFrame into typed columns. Every command reads users' tables through it."""

from whodecides.tables.flaws import refuse_flawed
from whodecides.tables.table import UserTable, read_data, read_matrix

__all__ = ["UserTable", "read_data", "read_matrix", "refuse_flawed"]
