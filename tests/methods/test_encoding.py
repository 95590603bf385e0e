import numpy as np
import polars as pl

from railcast.methods.encoding import Encoding


def test_codes_do_not_shift_and_an_unseen_station_takes_none():
    encoding = Encoding.fit(pl.DataFrame({"station": ["Alder", "Birch", "Cedar"], "km": [1, 2, 3]}), ["station", "km"])
    later = pl.DataFrame({"station": ["Cedar", "Aspen"], "km": [3, None]})
    np.testing.assert_array_equal(encoding.codes(later), [[2, 3], [np.nan, np.nan]])
    assert encoding.standardised(later).tolist() == [[0, 0, 1, 1], [0, 0, 0, 0]]
    assert encoding.unseen(later, "station").to_list() == [False, True]
