"""The files of the workflow that is running, which need not lie beside this library."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

from whodecides.fingerprint import fingerprint
from whodecides.jobs.launch import workflow_root

_LIBRARY = Path(__file__).parent.parent


@dataclass(frozen=True)
class WorkflowFiles:
    root: Path = field(default_factory=workflow_root)
    """The folder that holds workflow/ and resources/."""

    def script(self, name: str) -> Path:
        return self.root / "workflow" / "scripts" / f"{name}.py"

    def code_of(self, script: str) -> str:
        """Changes when the code of a script does, or of any library module that it uses."""
        return fingerprint(self.script(script))

    def resource(self, name: str) -> str:
        return str(self.root / "resources" / name)

    def note_unused_source(self) -> None:
        """After `pip install .`, an edit or a pull in the clone's src/ has no effect."""
        source = self.root / "src" / "whodecides"
        for file in source.rglob("*.py") if source.resolve() != _LIBRARY.resolve() else ():
            installed = _LIBRARY / file.relative_to(source)
            if not installed.is_file() or installed.read_bytes() != file.read_bytes():
                print(
                    f"Note: {file} differs from the installed whodecides, which is the one that "
                    f"runs. To run the clone's, use `pip install -e .` in {self.root}.",
                    file=sys.stderr,
                )
                return
