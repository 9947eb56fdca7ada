"""Fetching the pinned jsPsych through npm, once for each machine."""

import base64
import hashlib
import json
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from whodecides._support.errors import InputError
from whodecides._support.files import writing
from whodecides._support.fingerprint import cache_root

PACKAGE = Path(__file__).parent / "package.json"
_BUNDLE = "package/dist/index.browser.min.js"
_SECONDS = 120


def _integrity(archive: Path) -> str:
    return "sha512-" + base64.b64encode(hashlib.sha512(archive.read_bytes()).digest()).decode()


def _download(name: str, archive: Path) -> None:
    if not (npm := shutil.which("npm")):
        raise InputError(f"Building fetches {name} with npm, which was not found. Install Node.js.")
    command = [npm, "pack", name, "--ignore-scripts", "--prefer-offline", "--fetch-retries=1"]
    with tempfile.TemporaryDirectory() as folder:
        try:
            done = subprocess.run(
                command, cwd=folder, capture_output=True, errors="replace", timeout=_SECONDS
            )
            cause = " ".join(done.stderr.splitlines()[:3])
        except subprocess.TimeoutExpired:
            cause = f"no answer in {_SECONDS} s"
        if not (packed := next(Path(folder).glob("*.tgz"), None)):
            raise InputError(f"npm could not fetch {name} ({cause}). Check the connection.")
        with writing(archive) as draft:
            shutil.copyfile(packed, draft)


def jspsych_script() -> bytes:
    """The library as one script, which holds its own dependencies."""
    package = json.loads(PACKAGE.read_text("utf-8"))
    version, expected = package["dependencies"]["jspsych"], package["integrity"]["jspsych"]
    archive = cache_root() / f"jspsych-{version}.tgz"
    if not archive.is_file() or _integrity(archive) != expected:
        _download(f"jspsych@{version}", archive)
    if _integrity(archive) != expected:
        raise InputError(
            f"npm gave a jspsych {version} that is not the pinned one. Check its registry."
        )
    with tarfile.open(archive) as packed:
        bundle = packed.extractfile(_BUNDLE)
        script = bundle.read() if bundle else b""
    credit = f"/* jsPsych {version} (de Leeuw, Gilbert & Luchterhandt, 2023), MIT licence */\n"
    # The source map lies on another site.
    return credit.encode() + re.sub(rb"//# sourceMappingURL=\S+", b"", script)
