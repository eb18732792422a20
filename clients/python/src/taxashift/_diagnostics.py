"""Faults and notices, with their remedies as keyword arguments."""

from __future__ import annotations

import re
from typing import Any

from ._schema import Json, Schema

MOST_REMEDIES = 8


class Error(Exception):
    """A job was refused or failed, or could not be started.

    faults    each with a `code` and a `message`, and its `field`, `file`, `row` or `column`
    remedies  keyword arguments that would mend a fault, such as [{"group": "cage"}, ...]
    """

    def __init__(
        self, message: str, faults: list[Json] | None = None, remedies: list[Json] | None = None
    ) -> None:
        super().__init__(message)
        self.faults = faults or []
        self.remedies = remedies or []


Error.__module__ = "taxashift"


def refusal(problem: Json) -> Error:
    return Error(problem["detail"], problem.get("errors"))


def _with_value(given: Any, path: str, value: Any, schema: Schema) -> Any:
    """A copy of `given` that has `value` at a path such as interventions[0].level."""
    if not path:
        return value
    if index := re.match(r"\[(\d+)\]\.?", path):
        items, k = list(given), int(index[1])
        items[k] = _with_value(items[k], path[index.end() :], value, schema.items)
        return items
    if not isinstance(given, dict):
        given = {"column": given} if isinstance(given, str) and "column" in schema.fields else {}
    # The user's own names may hold dots.
    key = path if schema.is_map else re.split(r"[.[]", path)[0]
    rest = path[len(key) :].removeprefix(".")
    return {**given, key: _with_value(given.get(key), rest, value, schema.member(key))}


def _schema_at(schema: Schema, path: str) -> Schema:
    for step in filter(None, re.split(r"[.[\]]", path)):
        schema = schema.items if step.isdigit() and "array" in schema.types else schema.member(step)
    return schema


class Advisor:
    """Writes remedies so that they keep what the call already gave for the same keyword."""

    def __init__(self, given: Json, schema: Schema) -> None:
        self._given = given
        self._schema = schema

    def remedies(self, diagnostic: Json) -> list[Json]:
        found = []
        for remedy in diagnostic.get("remedies", []):
            path, value = remedy["field"], remedy["value"]
            wanted = _schema_at(self._schema, path)
            # A text for a map is one of its keys, whose value only the user knows.
            if wanted.is_map and isinstance(value, str) and not wanted.takes_names:
                continue
            keyword = re.split(r"[.[]", path)[0]
            found.append({keyword: _with_value(self._given, path, value, self._schema)[keyword]})
        return found

    def describe(self, diagnostic: Json) -> str:
        message: str = diagnostic["message"]
        remedies = self.remedies(diagnostic)
        place = diagnostic.get("file") or (None if remedies else diagnostic.get("field"))
        lines = [f"{place}: {message}" if place and place not in message else message]
        for k, remedy in enumerate(remedies[:MOST_REMEDIES]):
            ((keyword, value),) = remedy.items()
            lines.append(f"  {'Try' if k == 0 else ' or'} {keyword}={value!r}")
        if len(remedies) > MOST_REMEDIES:
            lines.append(f"   or one of {len(remedies) - MOST_REMEDIES} more")
        return "\n".join(lines)

    def explain(self, error: Error) -> Error:
        return Error(
            "\n".join(map(self.describe, error.faults)) or str(error),
            error.faults,
            [remedy for fault in error.faults for remedy in self.remedies(fault)],
        )
