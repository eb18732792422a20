"""A job's spec, before a runner has put ids or paths in the place of its files and studies."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ._progress import Progress
from ._schema import Contract, Json


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    content: bytes | Path = field(repr=False)


@dataclass(frozen=True, eq=False)
class Study:
    """A dataset that the job with this spec is yet to make."""

    spec: Json


class Outcome(NamedTuple):
    result: Json
    import_notices: list[Json]
    id: str | None  # on a server: of the dataset that the job made, or else of the job


class Runner(Protocol):
    url: str | None
    contract: Contract

    def run(self, spec: Json, progress: Progress) -> Outcome:
        ...


def resolve(spec: Json, place: Callable[[Upload | Study], Any]) -> Json:
    """A copy with each upload and study replaced by what `place` gives for it."""
    return {
        name: place(value)
        if isinstance(value, (Upload, Study))
        else resolve(value, place)
        if isinstance(value, dict)
        else value
        for name, value in spec.items()
    }
