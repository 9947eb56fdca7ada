import pytest

from whodecides.trials import read_trials


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a data file, through a column map if one is given."""

    def read(content, columns=None, name="data.csv"):
        file = tmp_path / name
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        if columns is not None:
            (tmp_path / "map.yaml").write_text(columns, encoding="utf-8")
        return read_trials(file, None if columns is None else tmp_path / "map.yaml")

    return read
