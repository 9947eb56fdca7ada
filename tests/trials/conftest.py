import re
from pathlib import Path

import pytest

from whodecides.trials import read_trials

HERE = Path(__file__).parent


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a data file, or else a path, through a column map if one is given."""

    def read(content, columns=None, name="data.csv"):
        file = content if isinstance(content, Path) else tmp_path / name
        if file is not content:
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        if columns is not None:
            (tmp_path / "map.yaml").write_text(columns, encoding="utf-8")
        return read_trials(file, None if columns is None else tmp_path / "map.yaml")

    return read


@pytest.fixture
def settled(read):
    """Read, expect a warning, and read again with the lines that the warnings give, as printed."""

    def settled(content, about, columns=None):
        warnings = read(content, columns).warnings
        assert any(re.search(about, warning) for warning in warnings), warnings
        given = [line.strip("`") for warning in warnings for line in warning.splitlines()[1:]]
        lines = {line.split(":")[0]: line for line in [*(columns or "").splitlines(), *given]}
        reading = read(content, "\n".join(lines.values()))
        assert reading.warnings == []
        return reading.table

    return settled


@pytest.fixture(scope="session")
def cases():
    """Small made-up inputs. "The usual" study in them has 3 people, 24 trials and 7 asks."""
    return HERE / "cases"


@pytest.fixture(scope="session")
def usual(cases):
    return read_trials([cases / "stub_in_folder" / f"p{n}.csv" for n in (1, 2, 3)]).table


@pytest.fixture(scope="session")
def real_study(root, shared_data):
    def read(name):
        files = [file for file in (shared_data / name).glob("*.csv") if file.stem != "survey"]
        maps = [
            folder / f"{name}.yaml" for folder in (HERE / "maps", root / "resources/column_maps")
        ]
        reading = read_trials(files, next(filter(Path.exists, maps)))
        assert reading.warnings == []
        return reading

    return read
