"""Progress on standard error: a bar on a terminal, and elsewhere a line per tenth."""

from __future__ import annotations

import sys
import time

PATIENCE = 2.0  # seconds of work before anything is shown
WIDTH = 30


class Progress:
    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        self._began = time.monotonic()
        self._terminal = sys.stderr.isatty()
        self._line = ""

    def show(self, job: str, fraction: float, waiting: str | None = None) -> None:
        if self._quiet or time.monotonic() - self._began < PATIENCE:
            return
        percent = int(100 * fraction) if self._terminal else 10 * int(10 * fraction)
        line = f"{job} [{'#' * (percent * WIDTH // 100):{WIDTH}}] {percent:3}%"
        line = f"{job}: {waiting}" if waiting else line
        if line != self._line:
            self._write(f"\r{line:{len(self._line)}}" if self._terminal else line + "\n")
            self._line = line

    def close(self) -> None:
        if self._line and self._terminal:
            self._write(f"\r{'':{len(self._line)}}\r")

    def _write(self, text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)
