"""Encodings, separators and containers; limits; and bytes that are no prediction file."""

import contextlib
import gzip
import io
import pickle
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calib_core import CalibrationError, Predictions
from calib_core.reading import limits, read_predictions, read_table
from calib_core.reading.formats.buffers import arrow_input

from .models import LOGITS, ROWS, TRUTH, P, Y, assert_binary, csv, named, npy, npz, parquet, written

COLUMNS = {"label": Y, "prob": P}
PLAIN = csv(COLUMNS)
SAMPLES = [path.read_bytes() for path in sorted((Path(__file__).parent / "layouts").iterdir())]


def workbook(sheets):
    book = openpyxl.Workbook()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for place, value in cells.items():
            sheet.cell(*place, value)
    return written(book.save)


def zipped(name, content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return stream.getvalue()


GRID = {
    (r, c): v
    for r, row in enumerate([("y", "p"), *zip(Y, P, strict=True)], 4)
    for c, v in enumerate(row, 2)
}
SAVED = {
    "tabs": csv(COLUMNS, sep="\t"),
    "bars": csv(COLUMNS, sep="|"),
    "decimal commas": csv(COLUMNS, sep=";", decimal=","),
    "decimal commas, no header": csv(COLUMNS, sep=";", decimal=",", header=False),
    "quoted decimal commas": csv(COLUMNS, decimal=","),
    "aligned": "".join(f"  {y:<4}   {p}\n" for y, p in zip(Y, P, strict=True)).encode(),
    "spaces after commas": PLAIN.replace(b",", b", "),
    "trailing commas": PLAIN.replace(b"\n", b",\n"),
    "trailing commas below the header": b"label,prob\n"
    + csv(COLUMNS, header=False).replace(b"\n", b",\n"),
    "Windows lines": PLAIN.replace(b"\n", b"\r\n"),
    "doubled Windows lines": PLAIN.replace(b"\n", b"\r\r\n"),
    "old Mac lines": PLAIN.replace(b"\n", b"\r"),
    "titles": b"Run 4, final\nRows,300\n\n" + PLAIN,
    "comments": b"# made by a script\n" + PLAIN + b"# done\n",
    "a separator line": b"sep=;\n" + csv(COLUMNS, sep=";"),
    "line breaks in cells": csv({"text": 'a, "b"\n\nc', **COLUMNS}),
    "gzip": gzip.compress(PLAIN),
    "zip": zipped("a.csv", PLAIN),
    "Parquet": parquet(COLUMNS),
    "big-endian": npz(label=Y.astype(">i4"), prob=P.astype(">f8")),
    "a later sheet": workbook({"Notes": {(1, 1): "Read me"}, "Data": {(1, 1): "Run 4", **GRID}}),
    "ARFF": b"@relation r\n@attribute 'the label' {0,1}\n@attribute p real\n@data\n% x\n"
    + csv(COLUMNS, header=False),
    "file object": io.BytesIO(PLAIN),
    **{
        name: PLAIN.decode().encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")
    },
}


@pytest.mark.parametrize("name", SAVED)
def test_saved_another_way(name):
    assert_binary(read_predictions(SAVED[name]))


@pytest.mark.parametrize(
    ("encoding", "classes"),
    [
        ("cp1252", ("négatif", "sûr")),
        ("cp1252", ("Größe", "Übel")),
        ("gbk", ("正常", "违约")),
        ("cp1251", ("норма", "ошибка")),
    ],
)
def test_legacy_encodings(encoding, classes):
    content = csv({"label": named(Y, *classes), "prob": P}).decode().encode(encoding)
    assert read_predictions(content).classes == classes


def test_numbers_are_parsed_exactly():
    assert (read_predictions(PLAIN).probabilities == P).all()
    assert read_predictions(b"y,p\n0,50.09%\n1,7 %\n").probabilities.tolist() == [0.5009, 0.07]


def test_an_array_stays_single_precision_and_is_held_once():
    content = npy(LOGITS.astype(np.float32))
    values = read_predictions(content, labels_file=npy(TRUTH)).output.values
    assert values.dtype == np.float32
    assert np.shares_memory(values, np.frombuffer(content, np.uint8))


def test_a_wide_table():
    shares = np.random.default_rng(0).dirichlet(np.full(120, 0.1), ROWS)
    labels = np.arange(ROWS) % 120
    data = read_predictions(csv({"y": labels, **{f"p{k}": shares[:, k] for k in range(120)}}))
    assert (data.probabilities == shares).all()
    assert (data.labels == labels).all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no rows"),
        (b"label,prob\n", "no rows"),
        (pickle.dumps([1]), "np.savez"),
        (zipped("archive/data.pkl", b""), "np.savez"),
        (npy(np.array([{}])), "np.savez"),
        (gzip.compress(PLAIN)[:-20], "cut short"),
        (parquet(COLUMNS)[:-20], "cut short"),
        (npy(P)[:-20], "cut short"),
        (b'{"y": 1, "p": 0.5}\n{"y": 1, "p"', "line 2"),
        (b"[" * 100_000, "nesting"),
        (b'[{"a":' + b"[" * 40 + b"]" * 40 + b"}]", "nesting"),
        (PLAIN + b"1,0.5,7\n", 'Line 302 has 3 cells.*"7"'),
        (b'y,p,note\n0,0.2,a\n1,0.3,"b\n1,0.9,c\n', "Line 3 opens a quote"),
        (
            npy(np.zeros((1, 1), "f4")).replace(b"(1, 1), }" + b" " * 10, b"(99999, 9999999), }"),
            "too large",
        ),
        (workbook({"Far": {(1, 1): 1, (1_000_000, 16_000): 1}}), "too large"),
        ("no/such/file.csv", "No such file"),
        ([0.5], "Expected a path"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable(content, message):
    with pytest.raises(CalibrationError, match=message):
        read_table(content)


def test_unpacked_size_is_limited(monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 100_000)
    for content in (gzip.compress(PLAIN * 50), zipped("a.csv", PLAIN * 50)):
        with pytest.raises(CalibrationError, match="bytes unpacked"):
            read_table(content)


def read_or_refuse(content):
    with contextlib.suppress(CalibrationError):
        assert isinstance(read_predictions(content), Predictions)


@given(st.sampled_from([b"", b"PK\3\4", b"PAR1", b"\x93NUMPY", b"\x1f\x8b", b'{"']), st.binary())
def test_any_bytes(start, rest):
    read_or_refuse(start + rest)


@settings(max_examples=250)
@given(st.sampled_from(SAMPLES), st.floats(0, 1), st.integers(0, 30), st.binary(max_size=6))
def test_any_damage(sample, where, lost, added):
    place = int(where * len(sample))
    read_or_refuse(sample[:place] + added + sample[place + lost :])


HEADERS = st.from_regex("label|y|pred|p0|p1|prob|logit|count|correct|cat|conf|x|0", fullmatch=True)
NUMBERS = ["0", "1", "2", "0.5", "0.3", "0.7", "-2.5", "inf", "1e308", "40%"]
OTHERS = ["", "NA", "cat", "dog", "true", "[0.2;0.8]", "[1;0]", "[]", "{'cat':1.0}"]
CELLS = st.sampled_from(NUMBERS + OTHERS)


@settings(max_examples=250)
@given(
    st.lists(st.tuples(HEADERS, st.lists(CELLS, min_size=4, max_size=4)), min_size=1, max_size=5)
)
def test_any_table(columns):
    rows = zip(*([header, *cells] for header, cells in columns), strict=True)
    read_or_refuse("\n".join(map(",".join, rows)).encode())


def test_arrows_threads_hold_none_of_pythons_bytes():
    held = sys.getrefcount(PLAIN)
    reader = arrow_input(PLAIN)
    after = sys.getrefcount(PLAIN)
    assert (after, reader.read()) == (held, PLAIN)
