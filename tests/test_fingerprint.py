"""Installs under several Pythons share one cache, and one run's digests."""

from whodecides._support.fingerprint import fingerprint

SOURCE = """
class Pair:
    def shown(self, width=0, *, fill=None):
        return f"{self!r:>{width}} é {fill:.2f}", lambda: [], ""
"""


def test_a_digest_is_the_same_in_every_python(tmp_path, monkeypatch):
    monkeypatch.setenv("WHODECIDES_CACHE", str(tmp_path))

    def digest(name, source):
        (tmp_path / name).write_text(source, "utf-8")
        return fingerprint(tmp_path / name)

    assert digest("same.py", SOURCE) == "ad098dedee228705"  # as 3.11 gives it
    assert digest("other.py", SOURCE.replace("width=0", "width=None")) != digest("same.py", SOURCE)
