"""`manage` on 100 × 100 open cells, with the planner: python benchmarks/large_map.py"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIDE = 100
OPTIONS = "--error-rates 0.25,0.75 --error-cells 2000 --managers planner --out out"

if __name__ == "__main__":
    signs = "S" + "." * (SIDE * SIDE - 2) + "G"
    with tempfile.TemporaryDirectory() as folder:
        rows = (signs[start : start + SIDE] for start in range(0, len(signs), SIDE))
        (Path(folder) / "map.txt").write_text("\n".join(rows))
        command = [sys.executable, "-m", "whodecides", "manage", "map.txt", *OPTIONS.split()]
        started = time.monotonic()
        subprocess.run(command, cwd=folder, check=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
    print(f"{time.monotonic() - started:.0f} s, and {peak:.0f} MB")
