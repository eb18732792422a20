#!/usr/bin/env python3
"""Finds the taxa that an intervention moved. Needs only Python's standard library.

Usage: TAXASHIFT_TOKEN=... select_taxa.py COUNTS SAMPLES INTERVENTION
"""

import json
import os
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

API = os.environ.get("TAXASHIFT_URL", "http://127.0.0.1:8080").rstrip("/") + "/api/v1"


def explain(problem):
    return "\n".join(f["message"] for f in problem.get("errors", [])) or problem["detail"]


def call(path, body=None):
    """GETs, or POSTs bytes or a dictionary, and returns the reply's JSON."""
    headers = {"Authorization": "Bearer " + os.environ["TAXASHIFT_TOKEN"]}
    if isinstance(body, dict):
        body = json.dumps(body).encode()
        headers["Content-Type"] = "application/json"
    elif body is not None:
        headers["Content-Type"] = "application/octet-stream"
    try:
        with urlopen(Request(API + path, body, headers)) as reply:
            return json.load(reply)
    except HTTPError as refusal:
        raise RuntimeError(explain(json.load(refusal))) from None


def upload(path):
    return call("/files?" + urlencode({"name": path.name}), path.read_bytes())["id"]


def run(spec):
    job = call("/jobs", spec)
    while job["status"] in ("queued", "running"):
        job = call(f"/jobs/{job['id']}?wait=30")
    if job["status"] != "succeeded":
        raise RuntimeError(explain(job["error"]) if job["error"] else "The job was cancelled.")
    return call(f"/jobs/{job['id']}/result")


def main(counts, samples, intervention):
    dataset = call(
        "/datasets",
        {
            "name": Path(counts).name,
            "abundance": upload(Path(counts)),
            "samples": upload(Path(samples)),
            "interventions": [intervention],
        },
    )
    result = run({"type": "select", "dataset": dataset["id"], "treated": {intervention: {}}})
    for notice in dataset["notices"] + result["notices"]:
        print("note:", notice["message"], file=sys.stderr)
    print(result["summary"], file=sys.stderr)
    for row in result["taxa"]:
        if row["selected"]:
            print(row["taxon"], row["direction"], sep="\t")


if __name__ == "__main__":
    if len(sys.argv) != 4 or "TAXASHIFT_TOKEN" not in os.environ:
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except (RuntimeError, OSError) as error:
        sys.exit(str(error))
