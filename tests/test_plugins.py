import os
import re

import pytest

from whodecides._support.errors import InputError
from whodecides._support.plugins import blaming, load_class, split_reference


def test_an_edit_of_the_same_size_and_date_is_seen(tmp_path):
    file = tmp_path / "mine {1}.py"
    for value in (1, 2):
        file.write_text(f"class Mine(dict):\n    value = {value}\n")
        os.utime(file, (0, 0))
        assert load_class(str(file), dict).value == value


def test_a_windows_drive_is_no_class():
    assert split_reference(r"C:\work\mine.py") == (r"C:\work\mine.py", None)
    assert split_reference(r"C:\work\mine.py:Mine") == (r"C:\work\mine.py", "Mine")


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("x = 1\nclass A(dict:", "", "line 2: SyntaxError"),
        ("\nimport sys; sys.exit(0)", "", "line 2: SystemExit"),
        ("import json\njson.loads('{')", "", "line 2: JSONDecodeError"),
        ("class A(dict): ...\nclass B(dict): ...", "", "not 2. Name one"),
        ("class A: ...", ":A", "no class A based on dict"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, source, name, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(InputError, match=rf"mine\.py.*{re.escape(message)}"):
        load_class(f"{tmp_path / 'mine.py'}{name}", dict)


def test_only_the_users_faults_are_blamed_on_them(tmp_path):
    (tmp_path / "mine.py").write_text("class A(dict):\n    def f(self):\n        return 1 / 0\n")
    own = load_class(str(tmp_path / "mine.py"), dict)()
    with pytest.raises(InputError, match=r"mine\.py, line 3: ZeroDivisionError"), blaming():
        own.f()
    with pytest.raises(KeyError), blaming():
        own["absent"]
