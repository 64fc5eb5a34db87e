from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from calib_core import CalibrationError, fit, read_predictions
from calib_core.data import scales
from calib_core.data.building import confidence_scores
from calib_core.deploy.exports import export
from calib_core.methods import maps

from .. import made
from .cases import CASES, CLASSES, binary_maps, calibrator_of, cut_at, multiclass_maps
from .runtimes import assert_matches, run_sql, score_columns

STEPS = binary_maps(False)["steps"]
MATRIX = multiclass_maps(False)["matrix"]
ROWS = np.array([[0.1, 0.2, 0.3, 0.4], [0.7, 0, 0.25, 0.05]])
ODD_NAMES = ('it\'s "x" `y`', "a\nb\r-- c \\", "*/ ; /* %s {0} é中", "_calib_p1 $$ :v ?")


@pytest.mark.parametrize("name", CASES)
def test_matches_the_library(engine, name):
    calibrator, scores = CASES[name]
    results = run_sql(engine, calibrator, score_columns(calibrator, scores))
    assert_matches(calibrator, scores, *results)


@pytest.mark.parametrize("scale", ["probability", "logit", "log-probability"])
def test_null_gives_null(engine, scale):
    calibrator = cut_at(calibrator_of(maps.Identity(), scale=scale), 0.4)
    first, second = {"probability": (1.0, 0.0), "logit": (0.0, 0.0)}.get(scale, (0.0, -np.inf))
    given = {"a": [first, None, first], "b": [None, second, second]}
    calibrated, decisions = run_sql(engine, calibrator, given, columns=["a", "b"])
    assert list(np.isnan(calibrated[:, 0])) == list(np.isnan(decisions)) == [True, True, False]


def test_decimal_and_integer_columns_are_read_as_doubles(engine):
    calibrator = calibrator_of(STEPS)
    decimals = pa.array([Decimal("0.300"), Decimal("0.700")], pa.decimal128(4, 3))
    assert_matches(
        calibrator, np.array([0.3, 0.7]), *run_sql(engine, calibrator, {"score": decimals})
    )
    percent = calibrator_of(STEPS, scale="percent")
    assert_matches(percent, np.array([30, 71]), *run_sql(engine, percent, {"score": [30, 71]}))


def test_multiclass_columns_default_to_the_class_names(engine):
    calibrator = calibrator_of(MATRIX, "multiclass")
    given = dict(reversed(list(zip(CLASSES, ROWS.T, strict=True))))
    assert_matches(calibrator, ROWS, *run_sql(engine, calibrator, given))


def test_array_column_is_read_in_its_own_order(engine):
    calibrator = calibrator_of(
        MATRIX, "multiclass", form="vector", scores=("p",), order=(*CLASSES[1:], CLASSES[0])
    )
    cells = [*np.roll(ROWS, -1, axis=1).tolist(), [0.5, 0.5], [0.25] * 4 + [0], [], None]
    scores = np.vstack([ROWS, np.full((4, 4), np.nan)])
    assert_matches(calibrator, scores, *run_sql(engine, calibrator, {"p": cells}))


def test_binary_array_column_with_the_positive_class_first(engine):
    calibrator = calibrator_of(STEPS, form="vector", scores=("p",), order=("yes", "no"))
    results = run_sql(engine, calibrator, {"renamed": [[0.3, 0.7]]}, columns="renamed")
    assert_matches(calibrator, np.array([0.3]), *results)


@pytest.mark.parametrize(
    ("classes", "predicted", "scale"),
    [
        (("0", "1"), [0, 1, 0], "probability"),
        (("0", "1"), [0.0, 1.0, 0.0], "logit"),
        (("False", "True"), [False, True, False], "probability"),
        (("${x} \\", "it's\n--"), ["${x} \\", "it's\n--", "${x} \\"], "probability"),
    ],
)
def test_predicted_class_and_confidence_become_the_positive_score(
    engine, classes, predicted, scale
):
    steps = binary_maps(scale == "logit")["steps"]
    origin = {"form": "confidence", "scores": ("sure",), "predicted": "guess"}
    calibrator = calibrator_of(steps, "binary", scale, classes, **origin)
    confidence = [0.7, 0.7, 0.95]
    scores = scales.on_scale(
        confidence_scores(confidence, scale, predicted, None)[0].as_binary(classes).values, scale
    )
    results = run_sql(engine, calibrator, {"sure": [*confidence, 0.8], "guess": [*predicted, None]})
    assert_matches(calibrator, np.r_[scores, np.nan], *results)


def test_names_stay_text(engine):
    calibrator = calibrator_of(MATRIX, "multiclass", classes=ODD_NAMES, scores=ODD_NAMES[::-1])
    results = run_sql(engine, calibrator, score_columns(calibrator, ROWS))
    assert_matches(calibrator, ROWS, *results)


def test_table_may_be_qualified_and_oddly_named(engine):
    name = 'my "rows" `x`; --'
    engine.load(pa.table({"score": [0.25]}), name)
    table = f"{engine.schema}.{name}"
    query = export(calibrator_of(maps.Identity()), "sql", dialect=engine.dialect, table=table)
    assert engine.run(query).to_dict("records") == [{"score": 0.25, "calibrated": 0.25}]


def test_fifty_classes_can_be_filtered_on_the_decision(engine):
    """An engine that inlined the steps into the filter would never finish."""
    rng = np.random.default_rng(0)
    names = tuple(f"c{index}" for index in range(50))
    mapping = maps.Softmax(rng.normal(0, 0.2, (50, 50)), rng.normal(size=50), 1e-12, 1.5)
    calibrator = cut_at(calibrator_of(mapping, "multiclass", classes=names), 0.8)
    scores = rng.dirichlet(np.ones(50), 50)
    engine.load(pa.table(dict(zip(names, scores.T, strict=True))))
    query = export(calibrator, "sql", dialect=engine.dialect)
    counted = engine.run(f"SELECT count(*) FROM (\n{query}) AS result WHERE decision").iloc[0, 0]
    assert 0 < counted == calibrator.predict(scores).sum() < 50


@pytest.mark.engines
def test_postgresql_does_not_compile_a_wide_export_for_a_small_table(postgresql):
    """Compiling it takes far longer than running it."""
    rng = np.random.default_rng(0)
    names = tuple(f"c{index}" for index in range(100))
    mapping = maps.Softmax(rng.normal(0, 0.2, (100, 100)), rng.normal(size=100), 1e-12)
    postgresql.load(pa.table(dict.fromkeys(names, np.full(20_000, 0.01))))
    postgresql.connection.execute("ANALYZE predictions")
    calibrator = calibrator_of(mapping, "multiclass", classes=names)
    query = export(calibrator, "sql", dialect="postgresql")
    plan = "\n".join(postgresql.run(f"EXPLAIN {query}").iloc[:, 0])
    assert "rows=20000" in plan.splitlines()[0]
    assert "JIT" not in plan


def test_header_says_what_is_expected():
    calibrator = calibrator_of(STEPS, scale="percent")
    query = export(calibrator, "sql", dialect="postgresql", columns="pct")
    assert "for PostgreSQL" in query
    assert "-- Expects the probability in percent of 'yes' in 'pct'." in query


def test_header_lists_classes_once_if_their_columns_are_named_after_them():
    frame = made.multiclass_frame(300, 3).set_axis(["0", "1", "2", "label"], axis=1)
    query = export(fit(read_predictions(frame), "temperature"), "sql")
    assert "of each class in the column of its name: '0', '1', '2', in that order." in query


@pytest.mark.parametrize(
    ("dialect", "classes", "message"),
    [
        ("duckdb", ("a", "A", "b", "c"), "cannot tell the columns"),
        ("spark", ("a", "A", "b", "c"), "cannot tell the columns"),
        ("spark", ("${env:HOME}", "a", "b", "c"), "would replace"),
        ("postgresql", ("é" * 27, "a", "b", "c"), "63 bytes"),
        ("duckdb", ("a\0", "b", "c", "d"), "cannot be a name"),
    ],
)
def test_names_that_an_engine_would_change_are_refused(dialect, classes, message):
    calibrator = calibrator_of(MATRIX, "multiclass", classes=classes)
    with pytest.raises(CalibrationError, match=message):
        export(calibrator, "sql", dialect=dialect, columns=list("wxyz"))


def test_score_column_named_like_a_result_is_refused():
    with pytest.raises(CalibrationError, match="columns="):
        export(calibrator_of(STEPS), "sql", columns="Calibrated")


def test_named_cells_point_to_columns(duckdb):
    calibrator = calibrator_of(STEPS, form="named", scores=("output",))
    with pytest.raises(CalibrationError, match=r"unnest.*columns="):
        export(calibrator, "sql")
    results = run_sql(duckdb, calibrator, {"p": [0.3]}, columns="p")
    assert_matches(calibrator, np.array([0.3]), *results)
