"""Rows that would give a wrong result are asked about, and the answer's button works."""

import numpy as np
import pandas as pd

from .. import made
from .headless import headline, labelled, opened, settled, state, visit, words

ROWS = made.binary_frame(3000)


def with_test_file(first, second):
    app = opened(first)
    uploader = labelled(app.sidebar.file_uploader, "Test file")
    uploader.upload("test.csv", second.to_csv(index=False).encode())
    return settled(app)


def answer(app, label):
    (button,) = [each for each in app.main.button if each.label.startswith(label)]
    button.click()
    return settled(app)


def test_scores_far_worse_than_chance_are_measured_but_fitted_only_once_confirmed():
    logits, labels = made.multiclass()
    names = np.array([*"abcd"])
    app = opened(pd.DataFrame(-logits, columns="logit_" + names).assign(label=names[labels]))
    assert state(app) == "bad"
    assert "far worse than guessing" in headline(visit(app, "compare"))
    assert state(answer(app, "Class of each score")) != "question"


def test_a_reversed_test_file_is_asked_about():
    app = with_test_file(ROWS[:1000], ROWS[1000:].eval("label = 1 - label"))
    assert "far worse than guessing" in headline(app)
    assert state(answer(app, "Class of each score")) != "question"


def test_fit_rows_are_left_out_of_a_test_file():
    shown = words(visit(with_test_file(ROWS[:1000], ROWS), "compare"))
    assert "2,000 test rows" in shown
    assert "1,000 rows left out" in shown


def test_files_that_share_every_group_are_asked_about():
    frame = ROWS.assign(patient_id=np.arange(3000) // 10)
    app = with_test_file(frame[::2], frame[1::2])
    assert "in the fit file too" in headline(app)
    assert "1,500 test rows" in words(visit(answer(app, "Group id"), "compare"))
