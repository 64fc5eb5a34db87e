"""Every page and view, on every kind of data, without a browser."""

import json
import time

import pandas as pd
import plotly.graph_objects as go
import pytest
from streamlit.runtime.caching.cache_resource_api import clear_session_cache
from streamlit.testing.v1 import AppTest

from calib_core.examples import EXAMPLES
from calib_core.study import trial

from .. import made
from .driver import ROOT

VIEWS = {
    "compare": ["Panels", "Maps", "ECE by bins", "Per bin", "All metrics"],
    "export": ["Python", "SQL", "ONNX", "Billions of rows"],
}


def top_label_frame():
    data = made.top_label_data()
    return pd.DataFrame(
        {"label": data.labels, "pred": data.output.predicted, "confidence": data.scores}
    )


def multiclass_frame(rows, classes):
    logits, labels = made.multiclass(rows, classes)
    return pd.DataFrame(logits).add_prefix("logit_").assign(label=labels)


FRAMES = {
    "binary with a group": made.binary_frame().assign(site=["a", "b"] * 1000),
    "counts": made.binary_frame(300).assign(count=1000),
    "top label": top_label_frame(),
    "15 rows": multiclass_frame(15, 3),
    "30 classes": multiclass_frame(900, 30),
}


def settled(app):
    for _ in range(300):
        app.run()
        if not app.get("progress"):
            break
        time.sleep(0.1)
    assert not app.exception
    assert not [part.value for part in app.markdown if ":red[" in part.value]
    for chart in app.get("plotly_chart"):  # the app skips Plotly's checks, to redraw faster
        assert go.Figure(json.loads(chart.proto.spec)).data
    return app


def opened(frame=None):
    clear_session_cache("test session id")  # every AppTest is this one user
    app = settled(AppTest.from_file(str(ROOT / "tests/app/script.py"), default_timeout=60))
    if frame is not None:
        app.sidebar.file_uploader[0].upload("model.csv", frame.to_csv(index=False).encode())
        assert settled(app).sidebar.selectbox[0].value == "own"
    return app


def visit(app, page):
    return settled(app.switch_page(str(ROOT / f"pages/{page}.py")))


def headline(app):
    (found,) = [part.value for part in app.main.markdown if part.value.startswith("####")]
    return found


@pytest.mark.parametrize("name", [*FRAMES, *EXAMPLES])
def test_every_page_answers(name):
    app = opened(FRAMES.get(name))
    if name in EXAMPLES:
        app.selectbox(key="source").set_value(name)
    for toggle in ("log-odds", "corp"):
        settled(settled(app).toggle(key=toggle).set_value(True).run())
    answers = {"compare": "log loss|mistake", "thresholds": "precision", "breakdown": "noise"}
    for page, words in {**answers, "export": "Deploy", "apply": "Calibrate"}.items():
        assert any(word in headline(visit(app, page)) for word in words.split("|"))
        for details in app.main.expander:
            app.session_state[f"details-{details.label}"] = True
            settled(app)
        for view in VIEWS.get(page, ()):
            app.session_state[page] = view
            settled(app)
        for way in app.main.selectbox[0].options if page == "breakdown" else ():
            settled(app.main.selectbox[0].set_value(way).run())


def test_only_a_new_method_or_its_own_bins_cause_a_fit(monkeypatch):
    app, fits, fit_map = opened(FRAMES["binary with a group"]), [], trial.fit_map
    monkeypatch.setattr(
        trial,
        "fit_map",
        lambda data, name, options: fits.append(name) or fit_map(data, name, options),
    )
    settled(app.number_input(key="measure-bins").set_value(8).run())
    settled(visit(app, "thresholds").number_input(key="target").set_value(80).run())
    assert visit(app, "compare").number_input(key="measure-bins").value == 8
    assert fits == []
    settled(app.number_input(key="fit-bins").set_value(8).run())
    assert fits == ["histogram"]


def test_rows_that_cannot_be_split_are_still_measured():
    app = opened(made.binary_frame(6))
    assert "Too few rows" in headline(app)
    app.switch_page(str(ROOT / "pages/compare.py")).run()
    assert "at least 10 rows" in app.main.text[0].value
