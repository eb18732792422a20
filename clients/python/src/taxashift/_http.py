"""Requests to a server. This is the only place that holds the token."""

from __future__ import annotations

import json
import re
from http.client import HTTPException
from typing import IO, Any
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from ._diagnostics import Error, refusal

PAUSE = 3  # seconds, before a server that gave no answer is asked again


class Unavailable(Error):
    """A failure that may pass."""

    def __init__(self, message: str, pause: int = PAUSE) -> None:
        super().__init__(message)
        self.pause = pause


class _NoRedirects(HTTPRedirectHandler):
    """urllib would send the token on to the new address."""

    def redirect_request(self, *arguments: Any, **keywords: Any) -> None:
        return None


class Connection:
    def __init__(self, url: str, token: str | None) -> None:
        # These errors quote neither, since a wrong address may hold the token.
        if not re.fullmatch(r"https?://[^\s@?#]+", url):
            raise Error(
                "A server's address is such as https://example.org, with no user, ? or #. Give "
                "the token apart."
            )
        self._token = (token or "").strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise Error("A server needs your token, as one word, in TAXASHIFT_TOKEN or in token.")
        self.url = url.rstrip("/").removesuffix("/api/v1")
        self.timeout = 600
        self._opener = build_opener(_NoRedirects)

    def send(
        self,
        method: str,
        path: str,
        body: bytes | IO[bytes] | None = None,
        headers: dict[str, str] | None = None,
    ) -> Any:
        headers = {"Authorization": f"Bearer {self._token}", **(headers or {})}
        request = Request(f"{self.url}/api/v1{path}", body, headers, method=method)
        try:
            try:
                reply = self._opener.open(request, timeout=self.timeout)
            except HTTPError as refused:
                reply = refused
            with reply:
                text = reply.read()
        except (OSError, HTTPException) as failure:
            reason = getattr(failure, "reason", failure)
            raise Unavailable(f"{self.url} cannot be reached: {reason}") from None
        if reply.status == 204:
            return None
        kind = "application/json" if reply.status < 300 else "application/problem+json"
        if reply.headers.get_content_type() != kind:
            message = f"{self.url} answered {reply.status}, and not as a taxashift server does."
            raise Unavailable(message) if reply.status >= 500 else Error(message)
        document = json.loads(text)
        if reply.status < 300:
            return document
        pause = reply.headers.get("Retry-After", "")
        raise Unavailable(document["detail"], int(pause)) if pause.isdigit() else refusal(document)
