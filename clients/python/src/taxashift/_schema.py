"""The OpenAPI document, which says what each job takes and gives."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

Json = dict[str, Any]


class Schema:
    """The forms that a value may take. There are none where the document is silent."""

    def __init__(self, named: Json, nodes: list[Any]) -> None:
        self._named = named
        self._forms = [form for node in nodes for form in self._expand(node)]

    def _expand(self, node: Any) -> Iterator[Json]:
        if isinstance(node, dict):
            yield node
            if "$ref" in node:
                yield from self._expand(self._named[node["$ref"].rpartition("/")[2]])
            for branch in node.get("anyOf", []) + node.get("oneOf", []) + node.get("allOf", []):
                yield from self._expand(branch)

    def keyword(self, name: str) -> list[Any]:
        return [form[name] for form in self._forms if name in form]

    @cached_property
    def types(self) -> set[str]:
        stated = self.keyword("type") + ["string"] * len(self.keyword("enum"))
        return {name for one in stated for name in (one if isinstance(one, list) else [one])}

    @cached_property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(name for group in self.keyword("properties") for name in group))

    @cached_property
    def items(self) -> Schema:
        return Schema(self._named, self.keyword("items"))

    def member(self, name: str) -> Schema:
        own = [group[name] for group in self.keyword("properties") if name in group]
        return Schema(self._named, own or self.keyword("additionalProperties"))

    @property
    def is_map(self) -> bool:
        """Whether its keys are the user's own names, such as those of interventions."""
        return "object" in self.types and not self.fields

    @property
    def takes_names(self) -> bool:
        """Whether a name alone can stand for a map, whose one value then has only defaults."""
        return self.is_map and "object" in self.member("").types

    def describe(self, prefix: str = "") -> Iterator[tuple[str, str, str]]:
        """Each field's path, default and meaning."""
        for name in self.fields:
            own = self.member(name)
            default = "".join(map(repr, own.keyword("default")[:1]))
            yield prefix + name, default, "".join(own.keyword("description")[:1])
            yield from own.describe(f"{prefix}{name}.")


class Contract:
    def __init__(self, document: Json) -> None:
        self.version: str = document["info"]["version"]
        self._named: Json = document["components"]["schemas"]
        self.jobs = {
            schema["properties"]["type"]["const"]: name.removesuffix("Spec")
            for name, schema in self._named.items()
            if name.endswith("Spec") and "const" in schema.get("properties", {}).get("type", {})
        }
        self.inputs = self._find("Encodings").fields

    def _find(self, *names: str) -> Schema:
        return Schema(self._named, [self._named[name] for name in names])

    def spec(self, *jobs: str) -> Schema:
        return self._find(*(self.jobs[job] + "Spec" for job in jobs))

    def result(self, job: str) -> Schema:
        return self._find(self.jobs[job] + "Result")
