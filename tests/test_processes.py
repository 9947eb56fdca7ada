import multiprocessing
import os
import sys

import pytest
from interruptions import SIGNALS, interrupt

from whodecides._support.errors import InputError
from whodecides._support.files import read_text
from whodecides._support.processes import in_parallel, run_child

BUSY = """
import sys, time
from whodecides._support.processes import *

def work(_=None):
    print("working", flush=True)
    time.sleep(600)

if __name__ == "__main__":
    if sys.argv[1] == "follower":
        follow_parent()
    with stopping_on_signals():
        if sys.argv[1] == "pool":
            list(in_parallel(work, range(4), 2))
        elif sys.argv[1] == "child":
            run_child([sys.executable, __file__, "follower"], print)
        elif sys.argv[1] == "swallow":
            try:
                work()
            except BaseException:
                pass
            raise_if_stopped()
            print("saved")
        elif sys.argv[1] == "deaf":
            while True:
                try:
                    work()
                except BaseException:
                    pass
        else:
            work()
"""


def busy(folder, mode, signal_name):
    (folder / "busy.py").write_text(BUSY)
    command = [sys.executable, "busy.py", mode]
    return interrupt(folder, command, signal_name, seed=1, after="working", within=0.2)


@pytest.mark.skipif(sys.platform == "win32", reason="sends Unix signals")
class TestSignals:
    @pytest.mark.parametrize("signal_name", SIGNALS)
    @pytest.mark.parametrize("mode", ["pool", "child"])
    def test_nothing_outlives_the_command(self, tmp_path, mode, signal_name):
        assert ("Stopped" in busy(tmp_path, mode, signal_name)) == (signal_name != "SIGKILL")

    def test_work_that_was_cut_short_is_not_saved(self, tmp_path):
        assert "saved" not in busy(tmp_path, "swallow", "SIGINT")

    def test_code_that_will_not_stop_is_ended(self, tmp_path):
        assert "Stopped" in busy(tmp_path, "deaf", "SIGTERM")


def test_a_workers_failure_comes_back_with_its_cause():
    with pytest.raises(InputError, match=r"absent\.txt does not exist"):
        list(in_parallel(lambda name: read_text(name, 1), ["absent.txt"] * 2, 2))
    with pytest.raises(InputError, match="worker process was killed"):
        list(in_parallel(lambda status: os._exit(status), [1, 1], 2))


def test_inside_a_users_own_pool_the_work_is_done_in_turn(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert dict(in_parallel(lambda _: os.getpid(), [1, 2], 2)) == dict.fromkeys([1, 2], os.getpid())


def test_a_childs_lines_and_status():
    lines = []
    assert run_child([sys.executable, "-c", "print('中'); exit(3)"], lines.append) == 3
    assert lines == ["中\n"]
