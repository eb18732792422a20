import pickle
import tempfile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import taxashift as ts
from taxashift._program import Program


def refusal(function, *tables, **fields):
    with pytest.raises(ts.Error) as caught:
        function(*tables, **fields)
    return caught.value


def test_every_job_has_its_function(either, counts, samples, inulin):
    weights = pd.DataFrame({"weight": 20 + np.sin(range(48))}, counts.index)
    study = ts.import_study(counts, samples, interventions=inulin, measurements=weights)
    fit, links = ts.fit_model(study), ts.simulate_network(taxa=8)
    scenarios = [{"name": "off"}, {"name": "on", "interventions": "inulin"}]
    calls = {
        "import": lambda: study,
        "fit": lambda: fit,
        "simulate_network": lambda: links,
        "select": lambda: ts.select_taxa(ts.simulate_study(taxa=20)),
        "compare": lambda: ts.compare_arms(study),
        "community": lambda: ts.analyse_community(study),
        "host": lambda: ts.analyse_host(study),
        "sensitivity": lambda: ts.check_sensitivity(study, vary={"min_prevalence": 0.3}),
        "network": lambda: ts.infer_network(links),
        "evaluate": lambda: ts.evaluate_model(study),
        "forecast": lambda: ts.forecast_taxa(fit),
        "counterfactual": lambda: ts.compare_scenarios(study, scenarios=scenarios),
        "power": lambda: ts.plan_study(pilot=study, subjects=8, repeats=5),
        "simulate": lambda: ts.simulate_study(taxa=20),
    }
    for job in Program(None).contract.jobs:
        assert calls[job]().type == job


def test_an_imported_study_gives_what_its_frames_give(either, select, counts, samples, inulin):
    study = pickle.loads(pickle.dumps(ts.import_study(counts, samples, interventions=inulin)))
    found, expected = ts.select_taxa(study), select(counts, samples)
    assert repr(found) == repr(expected)
    assert_frame_equal(found.effects, expected.effects, check_exact=True)
    with pytest.raises(TypeError, match="cannot stand for"):
        ts.select_taxa(found)


def test_a_result_prints_its_finding_and_notices(counts, samples, capsys):
    tables = (counts, samples[samples.diet == "inulin"])
    schedule = [{"name": "x", "start": 0}]
    result = ts.select_taxa(*tables, schedule=schedule)
    assert "Warning: x cannot be told from the passing" in capsys.readouterr().err
    assert str(result).startswith(result.summary + "\n")
    assert "\nWarning: x cannot be told" in str(result)
    assert "The file holds 30 taxa and 48 samples" in str(result)
    ts.select_taxa(*tables, schedule=schedule, quiet=True)
    assert capsys.readouterr() == ("", "")


def test_lists_of_rows_are_frames(counts, samples, inulin):
    result = ts.analyse_community(counts, samples, interventions=inulin)
    effects = result.table("outcomes", "effects")
    shannon = result.outcomes.set_index("name").effects["shannon"]
    assert list(effects.effect[effects.name == "shannon"]) == list(shannon.effect)
    assert list(shannon.time) == [7, 14]
    assert result.samples.load.dtype == float and result.samples.load.isna().all()
    details = ts.import_study(counts, samples).facts["intervention_details"]
    assert details.empty and details.scheduled.dtype == bool


def test_all_ranks_have_their_members(select, counts, samples):
    genera = ["Risen"] * 3 + [f"Genus{k // 3}" for k in range(27)]
    taxonomy = pd.DataFrame({"Genus": genera}, counts.columns)
    taxa = select(counts, samples, taxonomy=taxonomy, prepare={"rank": "all"}).taxa
    risen = taxa[taxa.taxon.str.startswith("Risen")]
    assert list(risen.members) == [["otu01", "otu02", "otu03"]]
    assert list(risen["rank"]) == ["genus"]


def test_forecasts_have_a_row_per_subject_time_and_taxon(counts, samples, inulin):
    fit = ts.fit_model(counts, samples, interventions=inulin)
    result = ts.forecast_taxa(fit, times=[7, 14], subjects=["m02", "m12"])
    upper = result.forecasts.set_index(["subject", "time", "taxon"]).upper
    assert len(upper) == 120
    assert upper["m12", 21, "otu03"] == result.series.upper[1][0, 2]


def test_remedies_are_keywords_that_answer(either, select, counts, samples, expected):
    caged = samples.assign(cage=np.repeat(list("abcdef"), 8))
    error = refusal(select, counts, caged)
    assert error.faults[0]["code"] == "group_undecided"
    assert str(error).endswith("\n  Try group='cage'\n   or group=None")
    assert_frame_equal(select(counts, caged, **error.remedies[1]).taxa, expected.taxa)

    sites = samples.assign(**{"body.site": ["gut", "skin"] * 24, "day": [0, 0, 7, 7] * 12})
    remedies = refusal(ts.import_study, counts, sites, columns={"time": "day"}).remedies
    assert remedies[0] == {"keep": {"body.site": "gut"}}
    assert remedies[2] == {"columns": {"time": "day", "site": "body.site"}}
    assert ts.import_study(counts, sites, **remedies[0]).facts["num_samples"] == 24


def test_a_remedy_reaches_into_a_list(select, counts, samples, inulin):
    error = refusal(select, counts, samples, interventions=inulin | {"level": "x"})
    assert error.remedies[1] == {"interventions": [inulin]}
    assert pickle.loads(pickle.dumps(error)).remedies == error.remedies


def test_the_keys_of_a_map_are_no_remedies(select, counts, samples):
    error = refusal(select, counts, samples.assign(day=["early", "start", "middle", "late"] * 12))
    assert (error.faults[0]["field"], error.remedies) == ("time_map", [])


def test_no_files_stay_behind(select, counts, samples, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    select(counts, samples)
    refusal(select, counts, samples, fdr=2)
    assert not list(tmp_path.iterdir())


def test_fields_and_defaults_come_from_the_schema(expected):
    defaults = ts.job_fields("select").set_index("field").default
    assert (defaults["prepare.rank"], float(defaults["fdr"])) == ("None", expected.fdr)


def test_a_missing_program_is_named(monkeypatch):
    monkeypatch.setenv("TAXASHIFT_PROGRAM", "absent/taxashift")
    assert "absent/taxashift was not found" in str(refusal(ts.simulate_study))
