"""One call: keywords to a spec, the spec to a runner, and its outcome to a result."""

from __future__ import annotations

import difflib
import os
import sys
from typing import Any

from . import _inputs
from ._arguments import encode
from ._cells import Cells
from ._diagnostics import Advisor, Error
from ._program import Program
from ._progress import Progress
from ._result import Handle, Result, decode, objects
from ._schema import Json, Schema
from ._server import Server
from ._spec import Outcome, Runner, Study

STUDY_FIELDS = ("dataset", "pilot")


def _headline(result: Json) -> str:
    if "facts" in result:
        sizes = "{num_subjects:,} subjects, {num_samples:,} samples and {num_taxa:,} taxa"
        return f"A study of {sizes.format(**result['facts'])}."
    return str(result.get("summary", f"The result of a {result['type']} job."))


def _runner(url: str | None, token: str | None, workers: int | None) -> Runner:
    if url:
        return Server(url, token)
    return Program(workers)


class Call:
    def __init__(self, job: str, keywords: Json) -> None:
        self._job = job
        self._keywords = keywords = dict(keywords)
        url = keywords.pop("server", os.environ.get("TAXASHIFT_URL"))
        token = keywords.pop("token", os.environ.get("TAXASHIFT_TOKEN"))
        workers = keywords.pop("workers", None)
        self._quiet = bool(keywords.pop("quiet", False))
        self._runner = _runner(url, token, workers)
        self._contract = self._runner.contract
        if job not in self._contract.jobs:
            raise Error(
                f"taxashift {self._contract.version} has no job {job}. It has "
                f"{', '.join(self._contract.jobs)}."
            )
        self.schema = self._contract.spec(job)
        self._cells = Cells()
        self._given: Json = {}
        self._inherited_notices: list[Json] = []

    def _reference(self, name: str, source: Result) -> Any:
        handle = source._handle
        if handle is None or (source.type == "fit" and name != "fit"):
            raise TypeError(f"The result of a {source.type} job cannot stand for {name}.")
        if handle.url not in (None, self._runner.url):
            raise Error(f"This {source.type} is on the server {handle.url}. Give that as server.")
        self._inherited_notices += handle.import_notices
        needs_model = name == "fit" and source.type != "fit"
        return {"dataset": handle.reference} if needs_model else handle.reference

    def _value(self, name: str, keywords: Json, schema: Schema, job: str) -> Any:
        value = keywords[name]
        if isinstance(value, Result):
            return self._reference(name, value)
        if name in STUDY_FIELDS and value is not None and self._runner.url is None:
            if isinstance(value, (str, os.PathLike)):
                return os.path.abspath(value)
        if job == "import" and name in self._contract.inputs and value is not None:
            if name != "schedule" or not isinstance(value, (list, tuple)):
                return _inputs.upload(name, keywords, self._cells)
        self._given[name] = encode(value, schema.member(name), name, self._cells)
        return self._given[name]

    def _spec(self, job: str, keywords: Json) -> Json:
        schema = self._contract.spec(job)
        return {name: self._value(name, keywords, schema, job) for name in keywords} | {"type": job}

    def _check_names(self, known: list[str]) -> None:
        known = [name for name in known if name not in ("type", "abundance")]
        for name in self._keywords:
            if name in known:
                continue
            if name in self._contract.spec("import").fields and "dataset" in self.schema.fields:
                raise TypeError(f"{name} belongs to the import. Give it to import_study.")
            near = "".join(
                f" Did you mean {one}?" for one in difflib.get_close_matches(name, known, 1)
            )
            raise TypeError(
                f"The job {self._job} has no field {name}.{near} job_fields({self._job!r}) lists "
                "its own, and job_fields('import') those of a study."
            )

    def on_study(self, data: Any, samples: Any) -> Result:
        """While a call imports, a keyword that both the import and the job know is the import's."""
        if samples is not None:
            self._keywords["samples"] = samples
        if data is None and "dataset" not in self._keywords:
            raise TypeError("Give a study or its abundances as the first argument, data.")
        if data is None or isinstance(data, Result):
            return self.alone(**({} if data is None else {"dataset": data}))
        imports = self._contract.spec("import").fields
        self._check_names([*imports, *(name for name in self.schema.fields if name != "dataset")])
        request = {"abundance": data}
        for name in list(self._keywords):
            if name in imports and (name != "seed" or self._job == "import"):
                request[name] = self._keywords.pop(name)
        spec = self._spec("import", _inputs.follow_indexes(request))
        if self._job != "import":
            spec = self._spec(self._job, self._keywords) | {"dataset": Study(spec)}
        return self._run(spec)

    def alone(self, **sources: Any) -> Result:
        self._check_names([name for name in self.schema.fields if name not in sources])
        return self._run(self._spec(self._job, sources | self._keywords))

    def _run(self, spec: Json) -> Result:
        advisor = Advisor(self._given, self._contract.spec(self._job, "import"))
        progress = Progress(self._quiet)
        try:
            outcome = self._runner.run(spec, progress)
        except Error as error:
            raise advisor.explain(error) from None
        finally:
            progress.close()
        return self._result(spec, outcome, advisor)

    def _result(self, spec: Json, outcome: Outcome, advisor: Advisor) -> Result:
        result, schema = outcome.result, self._contract.result(self._job)
        imported = outcome.import_notices or self._inherited_notices
        report = [_headline(result)]
        for notice in result["notices"] + imported:
            report.append(f"{notice['severity'].capitalize()}: {advisor.describe(notice)}")
            # A script that only takes the tables must hear of these too.
            if notice["severity"] != "note" and not self._quiet:
                print(report[-1], file=sys.stderr)
        handle = None
        if "dataset" in schema.fields:
            handle = Handle(self._runner.url, outcome.id or Study(spec), result["notices"])
        elif self._job == "fit":
            handle = Handle(self._runner.url, outcome.id or spec, imported)
        fields = decode(result, schema)
        for name, notices in (("notices", result["notices"]), ("import_notices", imported)):
            fields[name] = decode(notices, schema.member("notices"))
            fields[name]["remedies"] = objects([advisor.remedies(notice) for notice in notices])
        return Result(fields, report, handle)
