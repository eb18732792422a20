import json

import numpy as np
import pandas as pd
import pytest

import taxashift
from taxashift._arguments import encode
from taxashift._cells import Cells
from taxashift._program import Program


def json_of(job, field, value):
    schema = Program(None).contract.spec(job).member(field)
    return json.dumps(encode(value, schema, field, Cells()))


@pytest.mark.parametrize(
    "job, field, value, text",
    [
        ("select", "times", np.int64(7), "[7]"),
        ("select", "times", range(1, 3), "[1, 2]"),
        ("select", "fdr", np.float32(0.1), "0.1"),
        ("select", "fdr", 2 / 3, "0.6666666666666666"),
        ("select", "randomised", np.True_, "true"),
        ("select", "group", None, "null"),
        ("select", "treated", "a", '{"a": {}}'),
        ("select", "treated", {"a": 1, "b": (1,)}, '{"a": 1, "b": [1]}'),
        ("select", "taxa", pd.Series([100000.0, 7.0]), '["100000", "7"]'),
        ("select", "taxa", {"b", "a"}, '["a", "b"]'),
        (
            "select",
            "treated",
            {"a": pd.DataFrame({"dose": [np.nan], "to": [np.nan]})},
            '{"a": [{"to": null}]}',
        ),
        ("network", "taxa", 20, "20"),
        ("network", "taxa", "a", '["a"]'),
        ("forecast", "origin", pd.Series({7: 1.5}), '{"7": 1.5}'),
        ("import", "interventions", {"level": True}, '[{"level": "True"}]'),
        ("import", "columns", {"group": None}, '{"group": null}'),
        ("import", "align", {}, "{}"),
    ],
)
def test_the_schema_gives_a_value_its_form(job, field, value, text):
    assert json_of(job, field, value) == text


@pytest.mark.parametrize("value", [np.nan, np.inf, pd.NA, pd.NaT])
def test_a_missing_value_is_not_null(value):
    with pytest.raises(ValueError, match=r"times\[1\]"):
        json_of("select", "times", [1, value])


def test_a_wrong_keyword_is_named(counts, samples):
    with pytest.raises(TypeError, match="Did you mean fdr?"):
        taxashift.select_taxa(counts, samples, fdrr=1)
    with pytest.raises(TypeError, match="import_study"):
        taxashift.select_taxa(taxashift.import_study(counts, samples), interventions="diet")
