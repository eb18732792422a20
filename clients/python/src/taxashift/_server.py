"""Runs jobs on a server."""

from __future__ import annotations

import contextlib
import gzip
import io
import json
import time
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from ._diagnostics import Error, refusal
from ._http import Connection, Unavailable
from ._progress import Progress
from ._schema import Contract, Json
from ._spec import Outcome, Study, Upload, resolve

TRIES = 20
LEAVING_TIMEOUT = 10  # seconds

_contracts: dict[tuple[str, str], Contract] = {}


def _headers(content_type: str) -> dict[str, str]:
    """The key lets a request be sent again without making a second thing."""
    return {"Content-Type": content_type, "Idempotency-Key": str(uuid.uuid4())}


class _Run:
    def __init__(self, connection: Connection, upload_limit: int, progress: Progress) -> None:
        self._send = connection.send
        self._upload_limit = upload_limit
        self._progress = progress
        self._ids: dict[Upload | Study, str] = {}
        self._submit: Callable[[], Any] | None = None
        self._made: list[str] = []
        self.notices: list[Json] = []

    def _insist(self, job: str, request: Callable[[], Any]) -> Any:
        for _ in range(TRIES - 1):
            try:
                return request()
            except Unavailable as failure:
                self._progress.show(job, 0, str(failure))
                time.sleep(failure.pause)
        return request()

    def _upload(self, upload: Upload) -> str:
        content = upload.content
        if isinstance(content, bytes):
            content = gzip.compress(content, compresslevel=1)
        size = content.stat().st_size if isinstance(content, Path) else len(content)
        # The server would hang up on it, and urllib then loses the reason.
        if size > self._upload_limit:
            raise Error(
                f"{upload.name} has {size:,} bytes, and the server takes {self._upload_limit:,}."
            )
        headers = _headers("application/octet-stream") | {"Content-Length": str(size)}
        path = "/files?" + urlencode({"name": upload.name})

        def send() -> Any:
            with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as body:
                return self._send("POST", path, body, headers)

        self._progress.show("import", 0, f"sending {upload.name}")
        made: str = self._insist("import", send)["id"]
        self._made.append(f"/files/{made}")
        return made

    def _place(self, value: Upload | Study) -> str:
        if value not in self._ids:
            if isinstance(value, Upload):
                self._ids[value] = self._upload(value)
            else:
                result, self._ids[value] = self.finish(value.spec)
                self.notices += result["notices"]
        return self._ids[value]

    def finish(self, spec: Json) -> tuple[Json, str]:
        """Returns the result, and the id of the dataset that it made or else of the job."""
        kind, body = spec["type"], json.dumps(resolve(spec, self._place)).encode()
        self._submit = partial(self._send, "POST", "/jobs", body, _headers("application/json"))
        job = self._insist(kind, self._submit)
        path = f"/jobs/{job['id']}"
        self._made.append(path)
        while job["status"] in ("queued", "running"):
            queued = "waiting for its turn" if job["status"] == "queued" else None
            self._progress.show(kind, job["progress"], job["waiting"] or queued)
            job = self._insist(kind, partial(self._send, "GET", f"{path}?wait=1"))
        if job["status"] != "succeeded":
            raise refusal(job["error"] or {"detail": "The job was cancelled on the server."})
        result = self._insist(kind, partial(self._send, "GET", f"{path}/result"))
        if "dataset" in result:
            self._made.append(f"/datasets/{result['dataset']}")
        return result, result.get("dataset", job["id"])

    def cancel(self) -> None:
        """Submitting again gives the job's id, even if the first reply never came."""
        if self._submit is not None:
            with contextlib.suppress(Error):
                self._send("POST", f"/jobs/{self._submit()['id']}/cancel")

    def undo(self) -> None:
        for path in reversed(self._made):
            with contextlib.suppress(Error):
                self._send("DELETE", path)


class Server:
    def __init__(self, url: str, token: str | None) -> None:
        self._connection = connection = Connection(url, token)
        self.url: str | None = connection.url
        try:
            self._me = connection.send("GET", "/me")
            key = (connection.url, self._me["version"])
            if key not in _contracts:
                _contracts[key] = Contract(connection.send("GET", "/openapi.json"))
        except Unavailable as failure:
            raise Error(str(failure)) from None
        self.contract = _contracts[key]

    def run(self, spec: Json, progress: Progress) -> Outcome:
        run = _Run(self._connection, self._me["limits"]["upload_bytes"], progress)
        try:
            result, made = run.finish(spec)
        except BaseException as failure:
            self._connection.timeout = LEAVING_TIMEOUT
            if isinstance(failure, Error) and not isinstance(failure, Unavailable):
                run.undo()
            else:
                run.cancel()
            raise
        return Outcome(result, run.notices, made)
