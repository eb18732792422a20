import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import taxashift


def assert_same(found, expected, exact=True):
    assert found.summary == expected.summary
    tolerance = {"check_exact": True} if exact else {"rtol": 1e-9}
    assert_frame_equal(found.taxa, expected.taxa, **tolerance)
    assert_frame_equal(found.effects, expected.effects, **tolerance)


def test_objects_give_what_files_give(either, select, counts, samples, as_file, expected):
    assert list(expected.taxa.direction[:3]) == ["up"] * 3
    assert expected.taxa.selected[:3].all()
    assert_same(select(counts, samples), expected)
    assert_same(select(as_file(counts), as_file(samples)), expected)


FORMS = {
    "turned": lambda counts: counts.T,
    "reversed": lambda counts: counts[::-1],
    "sparse": lambda counts: counts.astype(pd.SparseDtype(float, 0)),
    "mixed widths": lambda counts: counts.astype({"otu01": np.float32, "otu02": np.uint64}),
    "nullable": lambda counts: counts.astype("Int64"),
    "objects": lambda counts: counts.astype(object),
    "text": lambda counts: counts.astype(str),
    "ids in a column": lambda counts: counts.reset_index(),
    "numbers left by a filter": lambda counts: counts.reset_index().iloc[[*range(1, 48), 0]],
    "long": lambda counts: counts.rename_axis(columns="taxon").stack().rename("count"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same(form, select, counts, samples, expected):
    shuffled = samples.sample(frac=1, random_state=1)
    assert_same(select(FORMS[form](counts), shuffled), expected, exact=False)


def test_metadata_in_other_places(select, counts, samples, expected):
    assert_same(select(samples.join(counts)), expected)
    assert_same(select(counts, samples.reset_index()), expected)
    assert_same(select(counts, samples.assign(sample=samples.index)), expected)
    assert_same(select(counts, samples.set_index(["mouse", "day"], append=True)), expected)


def test_ids_stay_the_text_that_they_are(select, counts, samples, as_file):
    odd = ["007", "7", "1e3", "a,b", 'say "so"', "Müller 中", "#1", "=1+1", "two\tparts"]
    counts.columns = odd + list(counts.columns[9:])
    counts.index = samples.index = pd.Index(list(counts.index[9:]) + odd)
    result = select(counts, samples)
    assert set(result.taxa.taxon) == set(counts.columns)
    assert_same(result, select(as_file(counts), as_file(samples)))


@pytest.mark.parametrize("name", ["sample", None])
def test_numbered_samples_are_the_rows(name, select, counts, samples, expected):
    counts.index = samples.index = pd.Index(np.arange(1, 49), name=name)
    counts.columns = range(1, 31)
    effects = select(counts, samples[::-1]).taxa.set_index("taxon").effect
    np.testing.assert_allclose(effects[[*map(str, range(1, 31))]], expected.taxa.effect, rtol=1e-9)


@pytest.mark.parametrize("name", ["sample", "library", None])
def test_the_index_counts_and_not_a_stale_column(name, select, counts, samples, expected):
    stale = samples.rename_axis(name).assign(sample=np.roll(samples.index, 5))
    assert_same(select(counts, stale), expected)


def test_numbers_that_could_be_either_are_asked_about(select, counts, samples, expected):
    counts.index = samples.index = pd.Index(np.arange(1, 49))
    samples["sample"] = np.roll(samples.index, 5)
    with pytest.raises(taxashift.Error, match="not clear which column") as refusal:
        select(counts, samples)
    assert {"columns": {"sample": "sample_id"}} in refusal.value.remedies
    assert_same(select(counts, samples, columns={"sample": "sample_id"}), expected)


def test_samples_are_never_matched_by_position(select, counts, samples):
    with pytest.raises(ValueError, match="no ids"):
        select(counts.reset_index(drop=True), samples.reset_index(drop=True))
    with pytest.raises(TypeError, match="data frame or a path"):
        select(counts.to_numpy(), samples)
    with pytest.raises(FileNotFoundError, match="absent.csv"):
        select(counts, "absent.csv")


def test_a_categorical_gives_its_labels(select, counts, samples, expected):
    days = pd.Categorical(samples.day, [14, 7, 0, -7, 99])
    assert_same(select(counts, samples.astype("category").assign(day=days)), expected)
    sites = pd.Categorical([1.0] * 8 + [None] * 4 + [2.0] * 36)
    facts = taxashift.import_study(counts, samples.assign(origin=sites)).facts
    origin = facts["covariates"].set_index("name").loc["origin"]
    assert (origin["type"], origin["levels"], origin["missing"]) == ("categorical", ["1", "2"], 1)


@pytest.mark.parametrize("dtype", [float, "Int64"])
def test_a_missing_abundance_is_no_zero(dtype, select, counts, samples, expected):
    holed = counts.astype(dtype).mask(counts == 0)
    with pytest.raises(taxashift.Error) as refusal:
        select(holed, samples)
    assert_same(select(holed, samples, **refusal.value.remedies[0]), expected)


def test_no_digit_is_lost(select, counts, samples, as_file, inulin):
    tables = (
        counts / 3,
        samples.assign(day=samples.day + 2 / 3, copies=np.exp(20 + np.sin(range(48)))),
    )
    fields = {"interventions": inulin | {"after": 2 / 3}, "columns": {"load": "copies"}}
    assert_same(select(*tables, **fields), select(*map(as_file, tables), **fields))
    barcodes = np.repeat(2**60 + np.arange(12), 4)
    study = taxashift.import_study(
        counts, samples.assign(mouse=barcodes), exclude={"subjects": barcodes[0]}
    )
    assert sorted(study.facts["subjects"]) == [str(2**60 + k) for k in range(1, 12)]


def test_dates_and_durations_give_the_same_days(select, counts, samples, inulin, expected):
    def run(times, start):
        about = samples.drop(columns="day").assign(time=times)
        return select(counts, about, interventions=inulin | {"after": start}).taxa.effect

    durations = pd.to_timedelta(samples.day, "D")
    dates = pd.Timestamp("2024-03-28") + durations  # across the change to summer time
    clocks = (dates + pd.Timedelta(minutes=30)).dt.tz_localize("Europe/Berlin")
    for times in (dates, dates.dt.date, clocks):
        np.testing.assert_allclose(run(times, times.iloc[1]), expected.taxa.effect)
    np.testing.assert_allclose(run(durations, 0), expected.taxa.effect)
    with pytest.raises(ValueError, match="UTC.*Europe/Berlin"):
        run(clocks, clocks.iloc[1].tz_convert("UTC"))
    with pytest.raises(TypeError, match="duration"):
        run(durations, pd.Timedelta(0))


def test_the_other_inputs_may_be_objects(counts, samples):
    facts = taxashift.import_study(
        counts,
        samples,
        loads=pd.Series(1e9 + np.arange(48), counts.index),
        subjects=pd.DataFrame({"mouse": samples.mouse.unique(), "age": range(12)}),
        taxonomy=pd.DataFrame({"Genus": ["A", "B"] * 15}, counts.columns),
        schedule=pd.DataFrame({"name": "abx", "subject": ["m01", "m02"], "start": 0, "end": None}),
        measurements=pd.DataFrame({"weight": 20 + np.sin(range(48))}, counts.index),
        tree=f"({','.join(counts.columns + ':1')});",
    ).facts
    assert facts["has_loads"]
    assert "age" in list(facts["covariates"].name)
    assert (facts["ranks"], facts["interventions"]) == (["genus"], ["abx"])
    assert list(facts["measurements"]["columns"].name) == ["weight"]
    assert facts["tree"]["num_tips"] == 30


def test_a_study_does_not_follow_later_changes(counts, samples, inulin, expected):
    study = taxashift.import_study(counts, samples, interventions=inulin)
    counts.iloc[:] = 1
    assert_same(taxashift.select_taxa(study), expected)
