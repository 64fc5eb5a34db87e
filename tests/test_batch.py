import csv as csv_module
import gzip
import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import calib_core as cc
from calib_core.deploy.batch import apply_file, apply_table, safe_csv, writers
from calib_core.reading import Hints, read_predictions, read_table
from calib_core.reading.formats import delimited, frames

from .reading import test_tools
from .reading.models import (
    ANIMALS,
    CONFIDENCE,
    HARD,
    LOGITS,
    ROWS,
    TRUTH,
    P,
    Y,
    csv,
    parquet,
    spread,
)


@pytest.fixture(scope="module")
def binary():
    data = read_predictions(csv({"label": Y, "score": P}))
    calibrator = cc.fit(data, "platt")
    choice = cc.choose_threshold(calibrator.calibrate(data), precision=0.8, confidence=None)
    return calibrator.with_threshold(choice)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_BYTES", 4000)
    monkeypatch.setattr(frames, "BATCH_CELLS", 100)


def applied(calibrator, content, folder, name="out.csv", **options):
    (folder / "in").write_bytes(content)
    result = apply_file(calibrator, folder / "in", folder / name, **options)
    return folder / name, result


def frame_of(source):
    parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
    types = pyarrow.csv.ConvertOptions(column_types={"id": "string"})
    return pyarrow.csv.read_csv(source, parse_options=parsing, convert_options=types).to_pandas()


SCORED = {"id": [f"{n:04}" for n in range(ROWS)], "text": 'a, "b"\nc', "score": P}
SOURCES = {
    "csv": csv(SCORED),
    "gzipped tsv": gzip.compress(csv(SCORED, sep="\t")),
    "utf-16": csv(SCORED).decode().encode("utf-16"),
    "ragged from the middle": csv(SCORED).replace(f"{P[200]}".encode(), f"{P[200]},".encode()),
    "parquet": parquet(SCORED),
}


def test_wide_parquet_keeps_its_rows_and_types(binary, tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "BATCH_BYTES", 4000)
    monkeypatch.setattr(frames, "OPEN_COLUMNS", 2)
    frame = pd.DataFrame({**SCORED, "a": Y, "a.b": P * 2, "kind": pd.Categorical(TRUTH)})
    frame["tags"] = [[n] * (n % 3) for n in range(ROWS)]
    out, _ = applied(binary, frame.to_parquet(row_group_size=170), tmp_path, "out.parquet")
    expected = frame.assign(calibrated=binary.predict_proba(P), decision=binary.predict(P))
    assert pq.read_table(out).to_pydict() == expected.to_dict("list")


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet"])
@pytest.mark.parametrize("source", SOURCES)
def test_rows_are_kept_and_equal_predict_proba(binary, tmp_path, source, name):
    shares = []
    out, result = applied(binary, SOURCES[source], tmp_path, name, progress=shares.append)
    frame = pd.read_parquet(out) if "parquet" in name else frame_of(out)
    expected = {**SCORED, "calibrated": binary.predict_proba(P), "decision": binary.predict(P)}
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected), check_exact=True)
    assert result.rows == ROWS
    assert ["utf-16" in note for note in result.notes] == [True] * (source == "utf-16")
    assert len(shares) > 2
    assert (shares, shares[-1]) == (sorted(shares), 1)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["BINARY", "MULTICLASS", "TOP_LABEL"])
def test_every_layout_gives_what_calibrate_gives(kind, tmp_path):
    for name, content in getattr(test_tools, kind).items():
        if isinstance(content, bytes):
            data = read_predictions(content)
            calibrator = cc.fit(data, "temperature")
            frame = frame_of(applied(calibrator, content, tmp_path)[0]).filter(regex="^calibrated")
            expected = calibrator.calibrate(data).probabilities.reshape(ROWS, -1)
            np.testing.assert_array_equal(frame, expected, name)


def test_classes_are_matched_by_name(tmp_path):
    data = read_predictions(csv({"y": ANIMALS[TRUTH], **spread("logit_{}", LOGITS, ANIMALS)}))
    calibrator = cc.fit(data, "vector")
    out, _ = applied(calibrator, csv(spread("{}", LOGITS[:, ::-1], ANIMALS[::-1])), tmp_path)
    results = frame_of(out)[[f"calibrated_{name}" for name in ANIMALS]]
    np.testing.assert_array_equal(results, calibrator.predict_proba(LOGITS))


def test_unusable_scores_give_empty_results(binary, tmp_path):
    content = b"id,score\na,oops\nb,0.50\nc,\n,\ne,7\n"
    out, result = applied(binary, content, tmp_path)
    rows = list(csv_module.reader(io.StringIO(out.read_text())))[1:]
    assert [row[:2] for row in rows] == [line.split(",") for line in content.decode().split()[1:]]
    assert [row[2:] == ["", ""] for row in rows] == [True, False, True, True, True]
    assert "4 rows" in result.notes[0]
    assert "rows 1, 3, 4, 5" in result.notes[0]
    assert apply_table(binary, read_table(content)) == (out.read_bytes(), result)
    assert (
        pq.read_table(applied(binary, content, tmp_path, "o.parquet")[0])["decision"].null_count
        == 4
    )


def test_a_file_with_no_usable_score_keeps_its_rows(binary):
    content, result = apply_table(binary, read_table(b"id,score\na,\nb,\n"))
    assert (content, result.rows) == (b"id,score,calibrated,decision\na,,,\nb,,,\n", 2)


def test_an_unknown_predicted_class_gives_an_empty_result():
    data = read_predictions(csv({"y": Y, "pred": HARD, "conf": CONFIDENCE}))
    content, _ = apply_table(cc.fit(data, "none"), read_table(b"pred,conf\n0,0.7\n5,0.7\n"))
    assert content == b"pred,conf,calibrated\n0,0.7,0.3\n5,0.7,\n"


def test_scores_can_be_named(binary):
    table = read_table(csv({"a": P**2, "b": P}))
    with pytest.raises(cc.CalibrationError, match=r'lacks "score".*model=.b.'):
        apply_table(binary, table)
    for answer in Hints(model="b"), Hints(scores=("b",)):
        content, _ = apply_table(binary, table, answer)
        assert (frame_of(io.BytesIO(content))["calibrated"] == binary.predict_proba(P)).all()


def test_name_clashes_lose_nothing(binary):
    table = read_table(b"score,calibrated,calibrated_input,Decision\n0.5,a,b,c\n")
    content, result = apply_table(binary, table)
    header, row = content.decode().split()
    assert (
        header == "score,calibrated_input_input,calibrated_input,Decision_input,calibrated,decision"
    )
    assert row.startswith("0.5,a,b,c,0.")
    assert "Decision_input" in result.notes[0]


def test_a_failure_leaves_input_and_output_as_they_were(binary, tmp_path):
    source, out = tmp_path / "in.csv", tmp_path / "out.csv"
    content = csv(SCORED) + b"x,y,0.5,extra\n"
    source.write_bytes(content)
    out.write_text("earlier")
    (tmp_path / "link.csv").symlink_to(source)
    for target, message in (
        (out, "has 4 cells"),
        (tmp_path / "link.csv", "is the input"),
        (tmp_path / "o.xlsx", "End its name"),
    ):
        with pytest.raises(cc.CalibrationError, match=message):
            apply_file(binary, source, target)
    with pytest.raises(cc.CalibrationError, match="Cannot read"):
        apply_file(binary, tmp_path / "absent.csv", out)
    assert (source.read_bytes(), out.read_text()) == (content, "earlier")
    assert len(list(tmp_path.iterdir())) == 3


def test_text_cannot_run_as_a_formula_and_numbers_stay_numbers(binary):
    cells = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "-1.5", "+2e-3", "a;=1", "a-b"]
    safe = [*(f"'{cell}" for cell in cells[:6]), *cells[6:]]
    frame = pd.DataFrame({"=name": cells, "score": 0.5, "gain": -1.5})
    for content in (safe_csv(frame), apply_table(binary, read_table(frame))[0]):
        header, *rows = csv_module.reader(io.StringIO(content.decode()))
        assert header[0] == "'=name"
        assert [row[0] for row in rows] == safe
        assert {row[2] for row in rows} == {"-1.5"}
        assert b'"a;=1"' in content


def test_safe_csv_writes_missing_values_as_empty_cells():
    frame = pd.DataFrame({"a": [np.nan, 0.1], "b": [None, "x"], "c": [1, "y"]})
    assert safe_csv(frame) == b"a,b,c\n,,1\n0.1,x,y\n"
    assert safe_csv(frame[:0]) == b"a,b,c\n"


def test_the_apostrophes_are_counted_and_parquet_has_none(binary):
    table = read_table(b"who,score\n@bob,0.5\n+44 20 7946,0.2\nann,0.1\n")
    _, result = apply_table(binary, table)
    assert result.guarded == 2
    assert "2 cells" in result.notes[0]
    assert "Parquet" in result.notes[0]
    content, result = apply_table(binary, table, to="parquet")
    assert pq.read_table(io.BytesIO(content))["who"].to_pylist() == ["@bob", "+44 20 7946", "ann"]
    assert (result.guarded, result.notes) == (0, ())


def test_text_becomes_a_number_in_parquet_only_if_that_changes_nothing(binary, tmp_path):
    text = {
        "phone": ("+14155550000", "14155550001"),
        "version": ("1.1", "1.10"),
        "release": ("1", "1.0"),
        "zip": ("10001", "02134"),
        "card": ("1", "4111111111111111111"),
        "code": ("12", "12E3"),
        "digits": ("0.1", "0.10000000000000000001"),
    }
    numbers = {
        "age": (("41", "-7"), (41, -7)),
        "amount": (("2.0", "1e-07"), (2.0, 1e-7)),
        "mixed": (("3", "2.5"), (3.0, 2.5)),
        "gaps": (("", "8"), (None, 8)),
        "score": (("0.50", "1"), (0.5, 1.0)),
    }
    cells = text | {name: written for name, (written, _) in numbers.items()}
    content = csv({name: [usual] * 299 + [last] for name, (usual, last) in cells.items()})
    streamed = pq.read_table(applied(binary, content, tmp_path, "out.parquet")[0])
    whole = apply_table(binary, read_table(content), to="parquet")[0]
    assert pq.read_table(io.BytesIO(whole)).equals(streamed)
    for name, wanted in (text | {name: read for name, (_, read) in numbers.items()}).items():
        assert repr(tuple(streamed[name].to_pylist()[-2:])) == repr(wanted), name


def test_the_summary_counts_the_rows_with_results(binary):
    _, result = apply_table(binary, read_table(b"id,score\na,0.5\nb,\nc,0.25\n"))
    assert (result.rows, result.calibrated, result.summary) == (3, 2, "Calibrated 2 of 3 rows.")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_full_disk_is_a_message(binary, tmp_path, monkeypatch, name):
    monkeypatch.setattr(writers, "open_output", lambda *_, **__: Path("/dev/full").open("wb"))  # noqa: SIM115
    with pytest.raises(cc.CalibrationError, match=r"Cannot write.*No space left"):
        applied(binary, SOURCES["csv"], tmp_path, name)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


@pytest.mark.skipif(os.name != "posix", reason="needs signals and a named pipe")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_part_file(binary, tmp_path, name):
    number = getattr(signal, name)
    binary.save(tmp_path / "c.json")
    os.mkfifo(tmp_path / "in.csv")
    # Under nohup the signal would be inherited as ignored, which the command respects.
    heed_it = f"import signal; signal.signal(signal.{name}, signal.SIG_DFL)"
    command = [sys.executable, "-c", f"{heed_it}; from calib_core.cli import main; main()", "apply"]
    paths = [tmp_path / "c.json", tmp_path / "in.csv", "-o", tmp_path / "out.csv"]
    process = subprocess.Popen([*command, *paths], cwd=Path(__file__).parents[1])
    with (tmp_path / "in.csv").open("wb"):  # opens once apply has begun to read
        assert list(tmp_path.glob(".*.part"))
        process.send_signal(number)
        assert process.wait(60) == 128 + number
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c.json", "in.csv"]


def test_percentages_stop_and_the_suggested_setting_works(binary, tmp_path):
    content = csv({"score": P * 100})
    with pytest.raises(cc.CalibrationError) as raised:
        applied(binary, content, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
    suggested = raised.value.note.settings[0]
    out, _ = applied(
        binary, content, tmp_path, hints=Hints().changed(**{suggested.name: suggested.value})
    )
    np.testing.assert_allclose(frame_of(out)["calibrated"], binary.predict_proba(P))


def test_an_unrelated_column_is_not_calibrated(binary):
    with pytest.raises(cc.CalibrationError, match="scores="):
        apply_table(binary, read_table(csv({"id": range(ROWS), "discount": P})))


def test_the_encoding_can_be_given(binary, tmp_path):
    content = "town,score\nŁódź,0.5\n".encode("cp1250")
    out, _ = applied(binary, content, tmp_path, hints=Hints(encoding="cp1250"))
    assert frame_of(out)["town"].tolist() == ["Łódź"]
