import os
import subprocess
import sys

KERNEL = """
from whodecides._support.compiled import kernel

@kernel
def halve(x):
    return x // 2
"""
CALL = "from module import halve; print(repr(halve({})), sum(halve.stats.cache_hits.values()))"


def test_jobs_that_race_share_one_cache_and_an_edit_leaves_it_behind(tmp_path):
    def call(*values):
        options = {"cwd": tmp_path, "stdout": subprocess.PIPE, "text": True}
        options["env"] = os.environ | {"WHODECIDES_CACHE": str(tmp_path / "cache")}
        jobs = [subprocess.Popen([sys.executable, "-c", CALL.format(v)], **options) for v in values]
        return [job.communicate()[0].strip() for job in jobs]

    (tmp_path / "module.py").write_text(KERNEL)
    assert call(7, 7.0) == ["3 0", "3.0 0"]
    assert call(7, 7.0) == ["3 1", "3.0 1"]
    (tmp_path / "module.py").write_text(KERNEL.replace("// 2", "// 2 + 1"))
    assert call(7) == ["4 0"]


def test_a_cache_that_cannot_be_written_is_named_once(tmp_path):
    (tmp_path / "module.py").write_text(KERNEL + KERNEL)
    (tmp_path / "a file").touch()
    env = os.environ | {"WHODECIDES_CACHE": str(tmp_path / "a file")}
    command = [sys.executable, "-c", CALL.format(7)]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.stdout == "3 0\n"
    assert done.stderr.count(f"compiled code cannot be kept in {tmp_path / 'a file'}") == 1
