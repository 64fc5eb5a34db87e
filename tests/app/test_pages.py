"""Every page and view, on every kind of data, without a browser."""

import numpy as np
import pandas as pd
import pytest

from calib_core.examples import EXAMPLES
from calib_core.study import trial

from .. import made
from .headless import headline, labelled, opened, problems, settled, visit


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
    "30 classes": made.multiclass_frame(900, 30),
}
ANSWERS = {
    "overview": "confident|shifted|few rows",
    "compare": "log loss|mistake",
    "thresholds": "precision|out of reach",
    "breakdown": "beyond chance|few rows",
    "export": "Deploy",
    "apply": "Check a saved",
}


@pytest.mark.parametrize("name", [*FRAMES, *EXAMPLES])
def test_every_page_answers(name):
    app = opened(FRAMES.get(name))
    if name in EXAMPLES:
        settled(app.selectbox(key="source").set_value(name).run())
    answers = ANSWERS | ({"models": "Ship"} if "models" in name else {})
    for page, words in answers.items():
        assert any(word in headline(visit(app, page)) for word in words.split("|")), page
        for details in app.main.expander:
            app.session_state[f"details-{details.label}"] = True
        for toggle in settled(app).main.toggle:
            toggle.set_value(True)
        for group in settled(app).main.get("button_group")[:1]:
            for option in group.options:
                app.session_state[group.key] = option
                assert not problems(settled(app)), (page, option)
        for way in app.main.selectbox[0].options if page == "breakdown" else ():
            assert not problems(settled(app.main.selectbox[0].set_value(way).run()))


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
    assert "Too few rows" in headline(app)
    assert "at least 10 rows" in visit(app, "compare").main.text[0].value
