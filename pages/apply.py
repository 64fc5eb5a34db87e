"""Does a saved calibrator still hold? And the new file, calibrated."""

from functools import partial

import streamlit as st

from calib_core import CalibrationError, Calibrator
from calib_core.calibrator import from_json
from calib_core.deploy import (
    FAIL_ON,
    TOLERANCE,
    TOPICS,
    Check,
    apply_table,
    check_options,
    check_source,
)
from calib_core.display import check_tables, figures
from calib_core.measures import PERIODS
from calib_core.util import Setting
from pages.parts import base_rate, downloads, reading, text, uploads
from pages.parts.controls import literal
from pages.parts.files import Upload
from pages.parts.workspace import cached, kept, set_setting, setting

SAVED, NEW = "calibrator", "new"  # the uploads' slots
STATES: dict[str, text.State] = {"holds": "good", "broken": "bad", "unclear": "unclear"}
CONTROL_WIDTH = 240


def key_of(new: Upload, name: str) -> str:
    """The key of a control that ends with the file."""
    return f"check-{name}-{new.file.key}"


def checked(calibrator: Calibrator, new: Upload) -> Check:
    options = check_options(
        tolerance=setting("tolerance", 100 * TOLERANCE) / 100,
        fail_on=setting("fail-on", FAIL_ON),
        by=setting(key_of(new, "by"), []),
        period=setting(key_of(new, "period")),
    )
    shares = base_rate.given(share_keys(calibrator, new))

    def run() -> Check:
        return check_source(calibrator, new.table, options, new.hints, new.labels_table, shares)

    return cached("check", (calibrator, new, options, shares), run)


def share_keys(calibrator: Calibrator, new: Upload) -> dict[str, str]:
    """The key of the box for each class's share in production."""
    return {name: key_of(new, f"share-{name}") for name in rated_classes(calibrator, new)}


def rated_classes(calibrator: Calibrator, new: Upload) -> list[str]:
    if calibrator.kind == "binary":
        return [calibrator.classes[1]]
    return [name for name in setting(key_of(new, "rated"), []) if name in calibrator.classes]


def accept(calibrator: Calibrator, new: Upload, offer: Setting) -> None:
    """Take an answer to one of the check's own questions."""
    if offer.name == "base_rate":
        set_setting(key_of(new, f"share-{calibrator.classes[1]}"), 100 * offer.value)
    elif offer.name == "period":
        set_setting(key_of(new, "period"), offer.value)


def draw_settings(calibrator: Calibrator, new: Upload) -> None:
    with st.expander("Settings of the check"), st.container(horizontal=True):
        used = calibrator.inputs.columns
        st.multiselect(
            "Judge each segment of",
            [name for name in new.table.names if name not in (*used, calibrator.origin.label)],
            placeholder="no column",
            width=CONTROL_WIDTH,
            **kept(key_of(new, "by")),
        )
        st.selectbox(
            "Period",
            list(PERIODS),
            index=None,
            placeholder="to suit the dates",
            width=CONTROL_WIDTH,
            **kept(key_of(new, "period")),
        )
        st.number_input(
            "Tolerance (% of the odds)",
            min_value=0.0,
            value=100 * TOLERANCE,
            step=5.0,
            format="%g",
            help="Calibration is broken only if the true odds are off by more than this.",
            width=CONTROL_WIDTH,
            **kept("tolerance"),
        )
        draw_base_rates(calibrator, new)
        st.pills(
            "Fail on",
            TOPICS,
            selection_mode="multi",
            default=FAIL_ON,
            help="What counts as broken. A shift needs no labels.",
            **kept("fail-on"),
        )


def draw_base_rates(calibrator: Calibrator, new: Upload) -> None:
    about = "Only if the labelled rows were sampled by class, such as one negative in twenty."
    if calibrator.kind in ("multiclass", "top-label"):
        st.multiselect(
            "Share in production",
            calibrator.classes,
            help=about,
            width=CONTROL_WIDTH,
            **kept(key_of(new, "rated")),
        )
    for name, key in share_keys(calibrator, new).items():
        label = f"Share in production (% {literal(name)})"
        base_rate.ask(label, key, help=about, width=CONTROL_WIDTH)


def offer_results(calibrator: Calibrator, new: Upload) -> tuple[str, ...]:
    """Draw the downloads, and return the notes about them."""
    apply = partial(apply_table, calibrator, new.table, new.hints)
    csv, outcome = cached("applied", (calibrator, new), apply)
    with st.container(horizontal=True, vertical_alignment="center"):
        downloads.button("Download calibrated (CSV)", lambda: csv, "calibrated.csv", type="primary")
        downloads.button("As Parquet", lambda: apply(to="parquet")[0], "calibrated.parquet")
        st.text(outcome.summary)
    return outcome.notes


def draw_answer(calibrator: Calibrator, new: Upload, check: Check) -> None:
    text.answer(check.summary, STATES[check.status])
    if check.next_step:
        st.text(text.plain(check.next_step))
        if check.status == "unclear" and check.labelled_rows:
            text.offers(check.next_step, NEW, partial(accept, calibrator, new))
    text.aside(" ".join(check.details))


def draw_evidence(check: Check) -> None:
    if len(segments := check_tables.segments_table(check)):
        text.table(segments)
    drawn = figures.checks.pictures(check)
    if "periods" in drawn:
        text.chart(drawn.pop("periods"), "periods")
    for column, (name, figure) in zip(st.columns(2), drawn.items(), strict=False):
        with column:
            text.chart(figure, name)
    if len(findings := check_tables.findings_table(check)):
        text.table(findings)
    if len(periods := check_tables.periods_table(check)):
        text.table(periods[::-1])  # the latest matter most, and a long table scrolls


def draw_next_step(check: Check) -> None:
    if check.status == "broken" and check.labelled_rows:
        text.next_step("overview", "Upload recent labelled rows, and fit again")
    elif check.status != "holds" and check.labelled_rows < check.rows:
        text.next_step("label", "Find out which rows to label")


def draw(calibrator: Calibrator, new: Upload) -> None:
    try:
        notes = offer_results(calibrator, new)
    except CalibrationError as error:
        with headline:
            reading.ask(NEW, error, calibrator)
        return
    check = None
    try:
        check = checked(calibrator, new)
    except CalibrationError as error:  # the download stands without the check
        with headline:
            text.question(error, NEW, partial(accept, calibrator, new))
            text.aside("The file is calibrated, but the calibrator is not checked yet.")
        text.notes(notes, NEW)
    else:
        with headline:
            draw_answer(calibrator, new, check)
        text.notes([*notes, *check.notes], NEW)
        draw_evidence(check)
    draw_settings(calibrator, new)
    if (box := text.details("Check or change how the file was read, or add labels")).open:
        with box:
            reading.editor(NEW, calibrator)
    if check is not None:
        draw_next_step(check)


def opened(saved: Upload) -> Calibrator | None:
    try:
        return cached(SAVED, saved, partial(from_json, saved.file.content))
    except CalibrationError as error:
        with headline:
            text.answer(f"Cannot open {saved.name} as a calibrator.", "bad")
            st.text(text.plain(error))
        return None


def invite() -> None:
    with headline:
        text.answer("Check a saved calibrator on a new file, and calibrate that file.")
        st.caption(
            "Upload the JSON from the Export page and a file of the same model's scores. With true "
            "labels you learn whether it still holds; without, whether the scores have shifted."
        )


headline = st.container(gap="xsmall")
left, right = st.columns(2)
with left:
    saved = uploads.uploader("Saved calibrator (JSON)", SAVED)
with right:
    new = uploads.uploader("New predictions, with or without labels", NEW)

if new is not None and new.file.is_calibrator:
    with headline:
        text.answer(f"{new.name} is a calibrator, not a file of predictions.", "unclear")
        st.caption("The calibrator goes in the left box, and the new scores in the right one.")
elif saved is None:
    invite()
elif loaded := opened(saved):
    if new is None:
        invite()
    else:
        draw(loaded, new)
