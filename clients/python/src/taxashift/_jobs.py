"""A function per job."""

from __future__ import annotations

import os
from typing import Any, Union

import numpy as np
import pandas as pd

from ._call import Call
from ._result import Result

Table = Union[pd.DataFrame, str, "os.PathLike[str]"]
Data = Union[Table, Result, None]


def import_study(data: Table, samples: Table | None = None, **fields: Any) -> Result:
    """Read and check a study. The result has its `facts`, and is `data` for the other functions.

    data
        The abundances: a frame with a row per sample and a column per taxon, which may be sparse,
        or the path of a file in any format that taxashift reads.
    samples
        A frame or a path, with each sample's subject, time and treatment. Samples are matched by
        their ids, which are the index of both frames, and never by position.
    subjects, taxonomy, loads, schedule, measurements
        More frames or paths.
    tree
        A path, or Newick text.
    interventions, columns, ...
        How to read them: see `job_fields("import")`.

    A categorical column is a label even if it holds numbers. Date-times count as their own clock
    shows them, and timedeltas in days.
    """
    return Call("import", fields).on_study(data, samples)


def select_taxa(data: Data = None, samples: Table | None = None, **fields: Any) -> Result:
    """Which taxa responded, and when? The job `select`.

    `treated` names the intervention if there are several, and `fdr` the false discovery rate.
    The result has `taxa`, a row each, and their `effects` at each time.
    """
    return Call("select", fields).on_study(data, samples)


def compare_arms(data: Data = None, samples: Table | None = None, **fields: Any) -> Result:
    """Which taxa differ among several arms, each set against `control`? The job `compare`.

    The result has `taxa`, across the arms, and `contrasts`, a row per arm.
    `result.table("contrasts", "taxa")` stacks the arms' own lists.
    """
    return Call("compare", fields).on_study(data, samples)


def analyse_community(data: Data = None, samples: Table | None = None, **fields: Any) -> Result:
    """Did the community as a whole respond? The job `community`.

    `distance` chooses the measure; UniFrac needs a `tree`. The result has `separation`, `samples`
    and `outcomes`, such as diversity. `result.table("outcomes", "effects")` has those by time.
    """
    return Call("community", fields).on_study(data, samples)


def analyse_host(data: Data = None, samples: Table | None = None, **fields: Any) -> Result:
    """Did the hosts respond, and with which taxa? The job `host`.

    `measurements` is their table or, for a study that is already imported, the names of those to
    analyse. The result has `outcomes` and `associations`.
    """
    return Call("host", fields).on_study(data, samples)


def check_sensitivity(data: Data = None, samples: Table | None = None, **fields: Any) -> Result:
    """Does a selection survive the settings in `vary`? The job `sensitivity`.

    The result has `variants` and `taxa`.
    """
    return Call("sensitivity", fields).on_study(data, samples)


def infer_network(data: Data = None, samples: Table | None = None, **fields: Any) -> Result:
    """Whose abundance precedes whose change? The job `network`. The result has `links`."""
    return Call("network", fields).on_study(data, samples)


def evaluate_model(data: Data = None, samples: Table | None = None, **fields: Any) -> Result:
    """How good are the forecasts? The job `evaluate`. The result has `methods` and `errors`."""
    return Call("evaluate", fields).on_study(data, samples)


def fit_model(data: Data = None, samples: Table | None = None, **fields: Any) -> Result:
    """Train a model for `forecast_taxa` and `compare_scenarios`. The job `fit`.

    Only a server keeps the model. The program trains the same one again for each use.
    """
    return Call("fit", fields).on_study(data, samples)


def forecast_taxa(fit: Result | str, **fields: Any) -> Result:
    """What comes next for each subject? The job `forecast`.

    `fit` is from `fit_model`, or a study for the default model. The result has `forecasts`, with a
    row per subject, time and taxon.
    """
    result = Call("forecast", fields).alone(fit=fit)
    series, taxa = result.series, len(result.taxa)
    times = np.concatenate([[], *series["times"]])
    columns = {
        "subject": np.repeat(
            series["subject"].to_numpy(), [taxa * len(t) for t in series["times"]]
        ),
        "time": np.repeat(times, taxa),
        "taxon": np.tile(np.array(result.taxa, object), len(times)),
        "label": np.tile(np.array(result.labels, object), len(times)),
    }
    for name in ("mean", "lower", "upper"):
        columns[name] = np.concatenate([[], *map(np.ravel, series[name])])
    vars(result)["forecasts"] = pd.DataFrame(columns)
    return result


def compare_scenarios(fit: Result | str, **fields: Any) -> Result:
    """What would happen under each of the `scenarios`? The job `counterfactual`.

    `fit` is as in `forecast_taxa`. The result has `trajectories` and `differences`.
    """
    return Call("counterfactual", fields).alone(fit=fit)


def plan_study(**fields: Any) -> Result:
    """How many subjects does a study need? The job `power`.

    `pilot` may be an imported study. The result has `subjects_needed` and the `curve`.
    """
    return Call("power", fields).alone()


def simulate_study(**fields: Any) -> Result:
    """Make a study with a known `truth`, as `data` for the other functions. The job `simulate`."""
    return Call("simulate", fields).alone()


def simulate_network(**fields: Any) -> Result:
    """Make a study with known links, as `data` for `infer_network`. The job `simulate_network`."""
    return Call("simulate_network", fields).alone()


def job_fields(job: str, **options: Any) -> pd.DataFrame:
    """The fields of a job, such as "select" or "import", with their defaults and meanings.

    A field within another, such as prepare.rank, is given as `prepare={"rank": "genus"}`.
    """
    rows = Call(job, options).schema.describe()
    return pd.DataFrame(
        [row for row in rows if row[0] != "type"], columns=["field", "default", "description"]
    )
