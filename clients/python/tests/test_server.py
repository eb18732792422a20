import pickle
import traceback

import pytest
from pandas.testing import assert_frame_equal

import taxashift as ts
from taxashift._http import Connection


def test_a_study_stays_with_its_server(server, counts, samples, inulin, expected):
    local = ts.import_study(counts, samples, interventions=inulin, server=None)
    remote = ts.import_study(counts, samples, interventions=inulin)
    assert_frame_equal(ts.select_taxa(local).taxa, expected.taxa)
    assert_frame_equal(ts.select_taxa(dataset=remote.dataset).taxa, expected.taxa)
    with pytest.raises(ts.Error, match=server[0]):
        ts.select_taxa(remote, server=None)


def test_a_refused_call_leaves_nothing_on_the_server(server, select, counts, samples):
    def stored():
        return [Connection(*server).send("GET", path) for path in ("/files", "/datasets", "/jobs")]

    before = stored()
    for wrong in ({"fdr": 2}, {"interventions": "absent"}):
        with pytest.raises(ts.Error):
            select(counts, samples, **wrong)
    assert stored() == before


def test_no_result_or_error_holds_the_token(server, counts, samples, inulin):
    url, token = server
    fit = ts.fit_model(counts, samples, interventions=inulin, token=token)
    assert token.encode() not in pickle.dumps(fit)
    for wrong in (
        {"taxa": -1},
        {"token": token + "x"},
        {"token": token + "\nx"},
        {"server": f"{url}/#token={token}"},
    ):
        with pytest.raises(ts.Error) as caught:
            ts.simulate_study(**wrong)
        assert token not in "".join(traceback.format_exception(caught.value))
