"""A column's type changes no class name, and a column that is not used harms no read."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from calib_core import CalibrationError
from calib_core.reading import read_batches, read_predictions, read_table

from .models import ROWS, P, Y, assert_binary, npz, written


def parquet(columns, **options):
    return written(lambda out: pq.write_table(pa.table(columns), out, **options))


def json_lines(extra):
    rows = zip(Y.tolist(), P.tolist(), extra, strict=True)
    return "\n".join(json.dumps({"label": y, "prob": p, **more}) for y, p, more in rows).encode()


ENDLESS = pa.array([2**31 - 1] * ROWS, pa.int32()).view(pa.date32())
SPARSE = {"type": 0, "size": 90_000, "indices": [7], "values": [1.5]}
UNUSED = {
    "an endless date": ENDLESS,
    "an endless time": pa.array([2**62] * ROWS).view(pa.timestamp("us")),
    "an unknown time zone": pa.array(range(ROWS)).view(pa.timestamp("us", "Mars/Olympus")),
    "an endless date in a record": pa.StructArray.from_arrays([ENDLESS], ["until"]),
    "text that is not UTF-8": pa.array([b"\xff"] * ROWS).view(pa.string()),
    "an impossible time": pa.array([2**30] * ROWS, pa.int32()).view(pa.time32("ms")),
    "sparse features as text": pa.array(["(90000,[7],[1.5])"] * ROWS),
    "bytes": pa.array([b"\xff\0"] * ROWS),
    "nothing": pa.nulls(ROWS),
    "sparse features": pa.array([SPARSE] * ROWS),
}
FILES = {
    **{name: parquet({"label": Y, "prob": P, "x": values}) for name, values in UNUSED.items()},
    "a lone surrogate": json_lines([{"note": "\ud83d", "\udc00": [{"a": "\ud83d"}]}] * ROWS),
    "word counts": json_lines({"x": {f"{n} {k}": "a" for k in range(90)}} for n in range(ROWS)),
    "brackets in text": json_lines([{"note": '\\"' + "[" * 40}] * ROWS),
    "ranges in a frame": pd.DataFrame({"label": Y, "prob": P, "age": pd.cut(range(ROWS), 3)}),
    "pickled ids": npz(label=Y, prob=P, ids=np.arange(ROWS).astype(object)),
}


@pytest.mark.parametrize("name", FILES)
def test_an_unused_column_harms_nothing(name):
    table = read_table(FILES[name])
    assert_binary(read_predictions(table))
    assert all(len(column.cell(0)) <= 60 for column in table.columns.values())
    assert sum(column.data.nbytes for column in table.columns.values()) < 1e6


@pytest.mark.parametrize("store_schema", [True, False])
def test_a_repeated_document_is_held_once(store_schema):
    texts = ["a" * 100_000 + ending for ending in "bc"]
    notes = pa.DictionaryArray.from_arrays(np.arange(ROWS) % 2, texts)
    table = read_table(parquet({"label": Y, "prob": P, "note": notes}, store_schema=store_schema))
    assert table.written[2][1].nbytes < 1e6
    assert table.written[2][1][1].as_py() == texts[1]
    data = read_predictions(table)
    assert_binary(data)
    assert data.columns["note"].nunique() == 2
    assert data.columns.memory_usage(deep=True).sum() < 1e6


def test_batches_allow_for_a_repeated_document(tmp_path):
    (tmp_path / "in").write_bytes(parquet({"prob": P, "note": ["a" * 100_000] * ROWS}))
    assert max(table.rows for table, _ in read_batches(tmp_path / "in")) < ROWS


@pytest.mark.parametrize(
    ("values", "names"),
    [
        (
            pa.array(map(Decimal, ["0", "1", "10", "2.5"]), pa.decimal128(38, 9)),
            ("0", "1", "10", "2.5"),
        ),
        (pa.array([0, 0.1, 1e10, np.nan], pa.float32()), ("0", "0.1", "10000000000")),
        (pa.array([0, 1e10, None], pa.float64()), ("0", "10000000000")),
        (pa.array([b"cat", b"dog"]), ("cat", "dog")),
    ],
)
def test_a_type_changes_no_class_name(values, names):
    assert read_table(parquet({"y": values})).columns["y"].categories.names == names


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,869", "532"], [np.nan, 532]),
        (["1,869", "0.5"], [np.nan, 0.5]),
        (["1,869", "0,532"], [1.869, 0.532]),
        (["1,869", "2,5"], [1.869, 2.5]),
        (["1,319.08", "2,001,319.5", "839.8"], [1319.08, 2001319.5, 839.8]),
        (["1.319,08", "1\xa0319,5", "839,8"], [1319.08, 1319.5, 839.8]),
        (["1,869%", "2,500%"], [0.01869, 0.025]),
    ],
)
def test_a_comma_is_a_decimal_mark_only_if_a_cell_shows_it(cells, numbers):
    column = read_table(parquet({"x": cells})).columns["x"]
    np.testing.assert_array_equal(column.numbers(), numbers)


def test_an_ambiguous_score_is_named():
    with pytest.raises(CalibrationError, match=r'Line 4.*"1,869"'):
        read_predictions(b'label,logit\n0,-2.5\n1,0.5\n1,"1,869"\n0,-0.5\n')
