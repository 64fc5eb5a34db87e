"""Run the app's pages without a browser."""

import html
import json
import re
import time

import plotly.graph_objects as go
from streamlit.testing.v1 import AppTest

from .driver import ROOT


def settled(app):
    for _ in range(300):
        app.run()
        if not app.get("progress"):
            break
        time.sleep(0.1)
    assert not app.exception
    assert not [part.value for part in app.markdown if "went wrong" in part.value]
    for chart in app.get("plotly_chart"):  # the app skips Plotly's checks, to redraw faster
        assert go.Figure(json.loads(chart.proto.spec)).data
    return app


def opened(frame=None):
    app = settled(AppTest.from_file(str(ROOT / "tests/app/script.py"), default_timeout=60))
    if frame is not None:
        app.sidebar.file_uploader[0].upload("model.csv", frame.to_csv(index=False).encode())
        assert settled(app).sidebar.selectbox[0].value == "own"
    return app


def visit(app, page):
    return settled(app.switch_page(str(ROOT / f"pages/{page}.py")))


def headline(app):
    (found,) = [part.proto.body for part in app.main.get("html") if "<h4" in part.proto.body]
    return html.unescape(found)


def words(app):
    """The page's literal text and its small tables."""
    tables = [part.proto.body for part in app.main.get("html") if "<table" in part.proto.body]
    return " ".join([*(part.value for part in app.main.text), *tables])


def state(app):
    """The kind of the headline: "good", "bad", "unclear", "neutral", "question" or "waiting"."""
    return re.search(r'class="answer (\w+)"', headline(app))[1]


def labelled(widgets, label):
    (found,) = [widget for widget in widgets if widget.label == label]
    return found


def downloaded(app, label):
    """Press a download button, and return the file that it makes."""
    labelled(app.button, label).click().run()
    return list(app.session_state["workspace"].downloads.values())[-1].content


def problems(app):
    return [part.value for part in app.markdown if ":red[" in part.value]
