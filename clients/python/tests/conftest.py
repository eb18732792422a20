"""Twelve mice at four visits. Inulin raises the first three of 30 taxa."""

import csv
import os

import numpy as np
import pandas as pd
import pytest

import taxashift


@pytest.fixture(autouse=True)
def no_other_server(monkeypatch):
    monkeypatch.delenv("TAXASHIFT_URL", raising=False)
    monkeypatch.delenv("TAXASHIFT_TOKEN", raising=False)


@pytest.fixture
def server(monkeypatch, no_other_server):
    if "TAXASHIFT_TEST_URL" not in os.environ:
        pytest.skip("TAXASHIFT_TEST_URL names no server")
    url, token = os.environ["TAXASHIFT_TEST_URL"], os.environ["TAXASHIFT_TEST_TOKEN"]
    monkeypatch.setenv("TAXASHIFT_URL", url)
    monkeypatch.setenv("TAXASHIFT_TOKEN", token)
    return url, token


@pytest.fixture(params=["program", "server"])
def either(request):
    if request.param == "server":
        request.getfixturevalue("server")


@pytest.fixture
def samples():
    return pd.DataFrame(
        {
            "day": [-7, 0, 7, 14] * 12,
            "mouse": np.repeat([f"m{k:02}" for k in range(1, 13)], 4),
            "diet": ["chow"] * 24 + ["inulin"] * 24,
        },
        pd.Index([f"s{k:02}" for k in range(1, 49)], name="sample"),
    )


@pytest.fixture
def counts(samples):
    random = np.random.default_rng(1)
    means = np.tile(random.lognormal(5, 1, 30), (48, 1))
    means[(samples.diet == "inulin") & (samples.day > 0), :3] *= 8
    values = random.negative_binomial(20, 20 / (20 + means))
    values[range(20), range(10, 30)] = 0
    return pd.DataFrame(values, samples.index, [f"otu{k:02}" for k in range(1, 31)])


@pytest.fixture
def inulin():
    return {"column": "diet", "level": "inulin", "after": 0}


@pytest.fixture
def select(inulin):
    def run(*tables, **fields):
        return taxashift.select_taxa(*tables, **{"interventions": [inulin], **fields})

    return run


@pytest.fixture
def as_file(tmp_path):
    def write(frame):
        path = tmp_path / f"table {len(list(tmp_path.iterdir()))} ü.csv"
        frame.to_csv(path, quoting=csv.QUOTE_NONNUMERIC)
        return path

    return write


@pytest.fixture
def expected(select, counts, samples, as_file):
    return select(as_file(counts), str(as_file(samples)), server=None)
