"""Encodings, separators and containers; limits; and bytes that are no prediction file."""

import bz2
import contextlib
import csv as csv_module
import gzip
import io
import json
import lzma
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calib_core import CalibrationError, Predictions
from calib_core.reading import limits, read_batches, read_predictions, read_table, sources
from calib_core.reading.formats import delimited
from calib_core.reading.formats.buffers import arrow_input
from calib_core.util import Setting

from .models import LOGITS, ROWS, TRUTH, P, Y, assert_binary, csv, named, npy, npz, parquet, written

COLUMNS = {"label": Y, "prob": P}
PLAIN = csv(COLUMNS)
SAMPLES = [path.read_bytes() for path in sorted((Path(__file__).parent / "layouts").iterdir())]


def workbook(sheets, hidden=None):
    book = openpyxl.Workbook()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == hidden else "visible"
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
    "bzip2": bz2.compress(PLAIN, 5),
    "xz": lzma.compress(PLAIN),
    "zstd": pa.compress(PLAIN, "zstd", asbytes=True),
    "two layers": gzip.compress(zipped("a.csv", PLAIN)),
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
        ("cp1252", ("bénin", "très grave")),
        ("cp1252", ("aprovação", "rejeição")),
        ("cp1250", ("błąd", "właściwy")),
        ("cp949", ("불량", "정상")),
        ("cp932", ("いいえ", "はい")),
        ("gbk", ("否", "是")),
        ("cp1252", ("Größe", "Übel")),
        ("gbk", ("正常", "违约")),
        ("cp1251", ("норма", "ошибка")),
    ],
)
def test_legacy_encodings(encoding, classes):
    content = csv({"label": named(Y, *classes), "prob": P}).decode().encode(encoding)
    data = read_predictions(content)
    assert data.classes == classes
    assert data.notes[0].settings == (Setting("encoding"),)
    assert read_table(content).encoding in data.notes[0]


def test_an_encoding_can_be_set(tmp_path):
    """Two accented letters fit several encodings."""
    path = tmp_path / "french.csv"
    path.write_bytes("label,prob\nnégatif,0.2\nsûr,0.7\n".encode("cp1252"))
    assert read_table(path).notes[0].settings == (Setting("encoding"),)
    for table in (
        read_table(path, encoding="Windows-1252"),
        next(read_batches(path, encoding="cp1252"))[0],
    ):
        assert table.columns["label"].categories.names == ("négatif", "sûr")
        assert (table.encoding, table.notes) == ("cp1252", ())
    for name in ("klingon", "base64", "utf-16"):
        with pytest.raises(CalibrationError, match="encoding="):
            read_table(path, encoding=name)


def test_a_late_accent_is_seen():
    table = read_table(b"y,p\n" + b"no,0.25\n" * 200_000 + "rejeição,0.5\n".encode("cp1252"))
    assert table.columns["y"].categories.names == ("no", "rejeição")


def test_plain_text_needs_no_other_library_and_changes_no_setting():
    code = (
        "import csv, sys; usual = csv.field_size_limit();"
        "from calib_core.reading import read_table;"
        "read_table(b'y,p,note\\n0,0.2\\n1,0.7,' + b'a' * 200_000);"
        "assert csv.field_size_limit() == usual;"
        "assert not {'chardet', 'python_calamine'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])


def test_sheets():
    other = {**GRID, (5, 3): 0.125}
    content = workbook({"Old": other, "New": GRID})
    with pytest.raises(CalibrationError, match="Several sheets") as error:
        read_table(content)
    assert error.value.note.settings == (Setting("sheet", "Old"), Setting("sheet", "New"))
    table = read_table(content, sheet="New")
    assert (table.sheet, table.sheets, table.notes) == ("New", ("Sheet", "Old", "New"), ())
    assert_binary(read_predictions(table))
    with pytest.raises(CalibrationError, match=r'No sheet "Next".*"Old", "New"'):
        read_table(content, sheet="Next")


def test_a_hidden_sheet_is_read_only_by_name():
    few = {place: value for place, value in GRID.items() if place[0] < 9}
    content = workbook({"Old": GRID, "New": few}, hidden="Old")
    assert read_table(content).sheet == "New"
    assert read_table(content, sheet="Old").rows == ROWS
    with pytest.raises(CalibrationError, match=r'No visible sheet.*"Old".*sheet='):
        read_table(workbook({"Old": GRID}, hidden="Old"))


def test_arff_quoting():
    table = read_table(
        b"@relation r\n@attribute 'it\\'s' string\n@attribute day date\n@data\n"
        b"'it\\'s, 5\\%', 2020-01-01\n% isn't data\n\"a\\tb \\\"c\\\"\",?\n'd\\\\',?\n"
    )
    assert table.columns["it's"].data.to_pylist() == ["it's, 5%", 'a\tb "c"', "d\\"]
    assert table.columns["it's"].lines.place(1) == "line 7"


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
def test_field_names_in_utf8():
    assert read_table(npy(np.rec.fromarrays([Y, P], names="标签,概率"))).names == ("标签", "概率")


@pytest.mark.parametrize(
    ("text", "headers", "rows"),
    [
        ("Model,resnet\nThreshold,0.5\n\nziel,wert\n" + "0,0.2\n1,0.7\n" * 9, ["ziel", "wert"], 18),
        ("Run 4\n" + "0;0,2\n1;0,7\n" * 9, ["", ""], 18),
        ("0,oops\n" + "0,0.2\n1,0.7\n" * 9, ["", ""], 19),
        ("score\n0,25\n0,5\n0,75\n", ["score"], 3),
        (",0\n0,1\n1,0\n2,0\n", ["", "0"], 3),
        ("spam\nnot spam\n" * 15, [""], 30),
        ("y,p\n1\n" + "0,0.2\n1\n1,0.7\n" * 9, ["y", "p"], 28),
    ],
)
def test_header_and_separator(text, headers, rows):
    table = read_table(text.encode())
    assert ([header for header, _ in table.written], table.rows) == (headers, rows)


CELL_TEXT = st.text('ab ,;"\né', max_size=6).map(lambda text: f"x{text}x")


@given(
    st.lists(st.tuples(CELL_TEXT, st.booleans()), min_size=3),
    st.sampled_from(",;\t"),
    st.integers(4, 400),
)
def test_blocks_of_any_size_keep_cells_and_lines(rows, separator, size):
    stream, lines = io.StringIO(newline=""), []
    writer = csv_module.writer(stream, delimiter=separator)
    writer.writerow(["label", "text", "score"])
    for text, is_after_blank in rows:
        stream.write("\r\n" * is_after_blank)
        lines.append(len(stream.getvalue().splitlines()) + 1)
        writer.writerow([1, text, 0.25])
    with mock.patch.object(delimited, "BATCH_BYTES", size):
        column = read_table(stream.getvalue().encode()).columns["text"]
    assert column.data.to_pylist() == [text for text, _ in rows]
    assert column.lines.all_numbers(len(rows)).tolist() == lines


def test_a_large_file_keeps_its_scores_as_numbers_only(monkeypatch):
    monkeypatch.setattr(sources, "LARGE_BYTES", 0)
    monkeypatch.setattr(delimited, "BATCH_BYTES", 1000)
    assert not read_table(PLAIN).columns["prob"].is_text
    assert (read_predictions(PLAIN).probabilities == P).all()
    with pytest.raises(CalibrationError, match=r'Line 302.*"oops"'):
        read_predictions(PLAIN + b"1,oops\n")
    with pytest.raises(CalibrationError, match='"maybe" on line 302'):
        read_predictions(PLAIN + b"maybe,0.5\n")
    assert_binary(read_predictions(PLAIN + b",0.5\n"))


def test_numbers_are_parsed_exactly():
    assert (read_predictions(PLAIN).probabilities == P).all()
    assert read_predictions(b"y,p\n0,50.09%\n1,7 %\n").probabilities.tolist() == [0.5009, 0.07]


def test_an_array_stays_single_precision():
    data = read_predictions(npy(LOGITS.astype(np.float32)), labels_file=npy(TRUTH))
    assert data.model_output.values.dtype == np.float32


def test_dates_in_an_archive_are_kept():
    days = np.datetime64("2024-01-01") + np.arange(ROWS)
    assert (read_predictions(npz(label=Y, prob=P, day=days), time="day").times == days).all()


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
        (b'{"y": 1}\n' * 200 + b'{"y":' + b"[" * 16 + b"]" * 16 + b"}", "16 levels"),
        (npz(y=Y[:2], logits=np.zeros((2, 100_001), "f2")), "100,000 classes"),
        (gzip.compress(gzip.compress(gzip.compress(PLAIN))), "2 layers"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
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
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    for content in (gzip.compress(PLAIN * 50), zipped("a.csv", PLAIN * 50)):
        with pytest.raises(CalibrationError, match="bytes unpacked"):
            read_table(content)


def read_or_refuse(content):
    with contextlib.suppress(CalibrationError):
        assert isinstance(read_predictions(content), Predictions)


@given(st.sampled_from([b"", b"PK\3\4", b"PAR1", b"\x93NUMPY", b"\x1f\x8b", b'{"']), st.binary())
def test_any_bytes(start, rest):
    read_or_refuse(start + rest)


@pytest.mark.slow
@settings(max_examples=250)
@given(st.sampled_from(SAMPLES), st.floats(0, 1), st.integers(0, 30), st.binary(max_size=6))
def test_any_damage(sample, where, lost, added):
    place = int(where * len(sample))
    read_or_refuse(sample[:place] + added + sample[place + lost :])


PIECES = [
    *",;\t |\n\r\"'\\%#[]{}():",
    "0",
    "0.5",
    "1,5",
    "a",
    "label",
    "score",
    "null",
    "\\ud800",
    "é",
]
STARTS = ["", "y,p\n", '[{"y":', '{"y":[', "@relation r\n@attribute a x\n@attribute b y\n@data\n"]


@pytest.mark.slow
@settings(max_examples=400)
@given(st.sampled_from(STARTS), st.lists(st.sampled_from(PIECES), max_size=40))
def test_any_text(start, pieces):
    read_or_refuse((start + "".join(pieces)).encode())


KEYS = st.sampled_from(
    [
        "label",
        "labels",
        "score",
        "scores",
        "type",
        "size",
        "indices",
        "values",
        "columns",
        "data",
        "0",
        "\ud800",
    ]
)
DOCUMENTS = st.recursive(
    st.sampled_from([None, True, 0, 1, -3, 2**70, 0.5, "cat", "\ud800", "{'a': 1}"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=20,
)


@pytest.mark.slow
@settings(max_examples=200)
@given(DOCUMENTS)
def test_any_json(document):
    read_or_refuse(json.dumps(document).encode())
    read_or_refuse(json.dumps([{"y": y, "p": 0.25, "x": document} for y in (0, 1)]).encode())


HEADERS = st.from_regex("label|y|pred|p0|p1|prob|logit|count|correct|cat|conf|x|0", fullmatch=True)
NUMBERS = ["0", "1", "2", "0.5", "0.3", "0.7", "-2.5", "inf", "1e308", "40%"]
OTHERS = ["", "NA", "cat", "dog", "true", "[0.2;0.8]", "[1;0]", "[]", "{'cat':1.0}"]
CELLS = st.sampled_from(NUMBERS + OTHERS)


@pytest.mark.slow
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
