"""The Label page."""

from playwright.sync_api import expect

import calib_core as cc

from ..labelling.sheets import FRAME, TRUTH, as_csv, filled
from ..labelling.simulation import follow
from . import driver
from .headless import headline, labelled, opened, problems, settled, state, visit, words

POOL = cc.read_predictions(as_csv(FRAME), label="")


def with_pool():
    app = visit(opened(), "label")
    return uploaded(app, "Pool of scores", as_csv(FRAME))


def uploaded(app, label, content):
    boxes = [box for box in app.main.file_uploader if box.label == label]
    boxes[-1].upload("file.csv", content)
    return settled(app)


def test_a_budget_that_cannot_be_enough_is_said_beforehand():
    app = with_pool()
    assert "Sheet 1 has 45 rows" in headline(app)
    labelled(app.number_input, "Labels").set_value(50)
    assert "50 labels cannot prove 95" in headline(settled(app))


def test_sheets_from_python_lead_to_the_threshold():
    app, plan = with_pool(), cc.LabelPlan(POOL, precision=0.9, labels=300)
    first = as_csv(filled(plan.sheet()))
    assert "Sheet 2" in headline(uploaded(app, "Filled sheet", first))
    assert "Nothing was changed" in problems(uploaded(app, "Filled sheet", first))[0]
    follow(plan, TRUTH)
    assert state(uploaded(app, "Filled sheet", plan.sheet())) == "good"
    assert not problems(app)


def test_a_file_without_labels_goes_from_sheets_to_a_calibrator(browser, tmp_path):
    plan = cc.LabelPlan(POOL, precision=0.9)
    follow(plan, TRUTH)
    with driver.server() as (address, _):
        tab = driver.Tab(browser, address)
        tab.upload(driver.saved(FRAME, tmp_path / "pool.csv"))
        tab.go("Label")
        tab.type("Target (%)", 90)
        for number in (1, 2, 3):
            sheet = tab.download(f"Download sheet {number}", tmp_path)
            sheet.write_bytes(as_csv(filled(sheet.read_bytes())))
            tab.upload(sheet, "Filled sheet")
            if number == 1:
                tab.reload()
        expect(tab.headline).to_contain_text("95% confidence")
        assert tab.download("Calibrator (JSON)", tmp_path).read_text() == plan.fit().to_json()
        tab.close()


def test_a_pool_from_the_sidebar_is_named():
    assert "The pool is model.csv" in words(visit(opened(FRAME), "label"))
    assert "The pool is" not in words(with_pool())
