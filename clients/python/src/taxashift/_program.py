"""Runs jobs with `taxashift run`."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from ._diagnostics import Error, refusal
from ._progress import Progress
from ._schema import Contract, Json
from ._spec import Outcome, Study, Upload, resolve


@cache
def _contract(program: str, modified: float) -> Contract:
    reply = subprocess.run([program, "openapi"], capture_output=True)
    if reply.returncode != 0:
        reason = reply.stderr.decode(errors="replace").partition("\n")[0]
        raise Error(f"{program} does not work as taxashift 0.3.0 or later does. {reason}")
    return Contract(json.loads(reply.stdout))


def _write_spec(spec: Json, folder: Path) -> bytes:
    names: dict[Upload, str] = {}

    def place(value: Upload | Study) -> Any:
        if isinstance(value, Study):
            return resolve(value.spec, place)
        if isinstance(value.content, Path):
            return str(value.content)
        if value not in names:
            taken = (folder / value.name).exists()
            names[value] = f"{value.name}-{len(names)}" if taken else value.name
            (folder / names[value]).write_bytes(value.content)
        return names[value]

    return json.dumps(resolve(spec, place)).encode()


def _listen(lines: Iterable[bytes], progress: Progress) -> tuple[list[Json], str]:
    """Returns the imports' notices, and whatever was no event, such as the report of a crash."""
    notices, rest = [], ""
    for line in lines:
        if not line.startswith(b'{"event"'):
            rest += line.decode(errors="replace")
        elif (event := json.loads(line))["event"] == "progress":
            progress.show(event["type"], event["progress"])
        elif event["event"] == "notices":
            notices += event["notices"]
        elif event["event"] == "error":
            raise refusal(event["problem"])
    return notices, rest


class Program:
    url: str | None = None

    def __init__(self, workers: int | None) -> None:
        name = os.environ.get("TAXASHIFT_PROGRAM") or "taxashift"
        found = shutil.which(os.path.expanduser(name))
        if found is None:
            raise Error(
                f"The program {name} was not found. Put it on the PATH or in TAXASHIFT_PROGRAM, "
                "or give the address of a server in TAXASHIFT_URL."
            )
        self._path = os.path.abspath(found)
        self._options = [] if workers is None else [f"--workers={workers}"]
        self.contract = _contract(self._path, os.stat(self._path).st_mtime)

    def run(self, spec: Json, progress: Progress) -> Outcome:
        command = [self._path, "run", "--messages=json", *self._options, "spec.json"]
        with tempfile.TemporaryDirectory(prefix="taxashift-") as name:
            folder = Path(name)
            (folder / "spec.json").write_bytes(_write_spec(spec, folder))
            with (folder / "result.json").open("wb") as output, subprocess.Popen(
                command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
            ) as process:
                try:
                    notices, rest = _listen(process.stderr or [], progress)
                    status = process.wait()
                finally:
                    process.kill()
                    process.wait()
            if status != 0:
                raise Error(f"The program ended with status {status}. {rest}".strip())
            return Outcome(json.loads((folder / "result.json").read_bytes()), notices, None)
