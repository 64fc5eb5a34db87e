"""Every page and view, on every kind of data, without a browser."""

import gc
import time
import weakref

import numpy as np
import pandas as pd
import pytest
from streamlit.runtime.state.common import TESTING_KEY

from app import ICONS
from calib_core.examples import EXAMPLES
from calib_core.study import trial

from .. import made
from . import frames
from .headless import headline, labelled, opened, problems, settled, state, visit


def top_label_frame():
    data = made.top_label_data()
    return pd.DataFrame(
        {"label": data.labels, "pred": data.model_output.predicted, "confidence": data.scores}
    )


FRAMES = {
    "binary with columns": made.binary_frame().assign(
        site=["a", "b"] * 1000, age=np.arange(2000) % 70, year=2020 + np.arange(2000) // 500
    ),
    "counts": made.binary_frame(300).assign(count=1000),
    "top label": top_label_frame(),
    "15 rows": made.multiclass_frame(15, 3),
    "words": frames.in_words(["low", "medium", "high"]),
    "two models, one of them a rating": made.binary_frame(600).assign(
        rating=lambda frame: 1 + (4 * frame["score"]).round().astype(int)
    ),
}
QUICK = ("binary with columns",)
SLOW = [name for name in (*FRAMES, *EXAMPLES) if name not in QUICK]


@pytest.mark.parametrize("name", [*QUICK, *(pytest.param(n, marks=pytest.mark.slow) for n in SLOW)])
def test_every_page_answers_in_every_view(name):
    app = opened(FRAMES.get(name))
    if name in EXAMPLES:
        settled(app.selectbox(key="source").set_value(name).run())
    for page in ICONS:
        assert state(visit(app, page)) not in ("waiting", "question"), page
        assert not problems(app), page
        if page not in ("overview", "compare", "models"):
            continue
        for details in app.main.expander:
            app.session_state[f"details-{details.label}"] = True
        for toggle in app.main.toggle:
            toggle.set_value(True)
        for group in settled(app).main.get("button_group")[:1]:
            for option in group.options[1:]:
                app.session_state[group.key] = option
                assert not problems(settled(app)), (page, option)


def test_replaced_files_are_freed_whichever_pages_were_open():
    app, files = opened(made.binary_frame()), []
    for seed in (1, 2):
        files.append(weakref.ref(app.session_state["workspace"].uploads["fit"].file))
        for page in [*ICONS, "overview"]:
            visit(app, page)
        content = made.binary_frame(seed=seed).to_csv(index=False).encode()
        uploaders = [box for box in app.sidebar.file_uploader if box.label == "Upload predictions"]
        uploaders[-1].upload("next.csv", content)
        visit(settled(app), "compare")
    for _ in range(100):  # a fit of the last file may still be ending
        app.session_state[TESTING_KEY].clear()  # AppTest's own record of each widget's functions
        gc.collect()
        if not any(file() for file in files):
            break
        time.sleep(0.1)
        visit(app, "overview")
    assert [file() for file in files] == [None, None]


def test_only_a_new_method_or_its_own_bins_cause_a_fit(monkeypatch):
    app, fits, fit_map = opened(FRAMES["binary with columns"]), [], trial.fit_map
    visit(app, "compare")
    monkeypatch.setattr(
        trial,
        "fit_map",
        lambda data, name, options: fits.append(name) or fit_map(data, name, options),
    )
    settled(app.number_input(key="measure-bins").set_value(8).run())
    settled(labelled(visit(app, "thresholds").number_input, "Target (%)").set_value(80).run())
    assert visit(app, "compare").number_input(key="measure-bins").value == 8
    assert fits == []
    settled(labelled(app.number_input, "Histogram's bins").set_value(8).run())
    assert fits == ["histogram"]


def test_rows_that_cannot_be_split_are_still_measured():
    app = opened(made.binary_frame(6))
    assert "Too few" in headline(app)
    assert "at least 10 rows" in visit(app, "compare").main.text[0].value


@pytest.mark.parametrize("page", [page for page in ICONS if page not in ("apply", "label")])
def test_a_page_ends_with_a_next_step_before_anything_is_set(page):
    assert visit(opened(made.binary_frame()), page).main.get("page_link")
