"""Does a saved calibrator still hold? And the new file, calibrated."""

from functools import partial

import streamlit as st

from calib_core import CalibrationError, Calibrator
from calib_core.calibrator import from_json
from calib_core.deploy import TOLERANCE, Check, Checker, apply_table
from calib_core.display import check_tables, figures
from calib_core.util import Setting
from pages.parts import diagram, downloads, reading, text, uploads
from pages.parts.controls import literal
from pages.parts.files import Upload
from pages.parts.workspace import cached, kept, set_setting, setting

SAVED, NEW = "calibrator", "new"  # the uploads' slots


def checked(calibrator: Calibrator, new: Upload) -> Check:
    tolerance = setting("tolerance", 100 * TOLERANCE) / 100
    options = tolerance, setting("fail-on-shift", False), base_rate(calibrator, new)

    def run() -> Check:
        return Checker(calibrator, new.hints, new.labels_table, *options).run(lambda: [new.table])

    return cached("check", (calibrator, new, options), run)


def base_rate(calibrator: Calibrator, new: Upload) -> dict[str, float] | None:
    shares = {name: setting(rate_key(new, name)) for name in rated_classes(calibrator, new)}
    return {name: share / 100 for name, share in shares.items() if share is not None} or None


def rated_classes(calibrator: Calibrator, new: Upload) -> list[str]:
    if calibrator.kind == "binary":
        return [calibrator.classes[1]]
    return [name for name in setting(rate_key(new), []) if name in calibrator.classes]


def rate_key(new: Upload, name: str = "") -> str:
    return f"check-rate-{new.file.key}-{name}"


def check_settings(calibrator: Calibrator, new: Upload) -> None:
    with st.expander("Settings of the check"), st.container(horizontal=True):
        about = "Calibration is broken only if the true odds are off by more than this."
        st.number_input(
            "Tolerance (% of the odds)", 0.0, None, 100 * TOLERANCE, 5.0, "%g",
            help=about, width=220, **kept("tolerance"),
        )  # fmt: skip
        about = "Only if the labelled rows were sampled by class, such as one negative in twenty."
        if calibrator.kind in ("multiclass", "top-label"):
            label = "Share in production"
            st.multiselect(label, calibrator.classes, help=about, width=220, **kept(rate_key(new)))
        for name in rated_classes(calibrator, new):
            st.number_input(
                f"Share in production (% {literal(name)})", 0.00001, 99.99999, None, 0.1, "%g",
                help=about, placeholder="as in the file", width=220, **kept(rate_key(new, name)),
            )  # fmt: skip
        st.toggle("Fail on shift", help="Count shifted scores as broken.", **kept("fail-on-shift"))


def offer_results(calibrator: Calibrator, new: Upload) -> tuple[str, ...]:
    def as_parquet() -> bytes:
        return apply_table(calibrator, new.table, new.hints, to="parquet")[0]

    csv, outcome = cached(
        "applied", (calibrator, new), partial(apply_table, calibrator, new.table, new.hints)
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        downloads.button("Download calibrated (CSV)", lambda: csv, "calibrated.csv", type="primary")
        downloads.button("As Parquet", as_parquet, "calibrated.parquet")
        st.text(f"{outcome.summary[:-1]} with {calibrator.method}.")
    return outcome.notes


def pictures(check: Check) -> None:
    drawn = figures.checks.pictures(check)
    if "periods" in drawn:
        text.chart(drawn.pop("periods"), "periods")
    for column, (name, figure) in zip(
        st.columns(2, width=diagram.WIDEST), drawn.items(), strict=False
    ):
        with column:
            text.chart(figure, name)
    for table in (check_tables.findings_table(check), check_tables.periods_table(check)):
        if len(table):
            text.table(table)


def draw(calibrator: Calibrator, new: Upload) -> None:
    try:
        notes = offer_results(calibrator, new)
    except CalibrationError as error:
        with headline:
            text.answer("Say where the model's scores are.")
        reading.ask(NEW, error, like=calibrator)
        return
    try:
        check = checked(calibrator, new)
    except CalibrationError as error:  # the download stands without the check
        with headline:
            text.answer("The file is calibrated, but the calibrator is not checked yet.")
        text.problem("The check needs an answer", error, NEW)
        text.notes(notes, NEW)
        reading.editor(NEW, like=calibrator)
    else:
        with headline:
            text.answer(check.summary)
            text.aside(" ".join(check.details))
            if check.next_step:
                st.text(f"Next: {text.plain(check.next_step)}")
                if check.status == "unclear" and check.labelled_rows:
                    text.offers(check.next_step, NEW, partial(accept, calibrator, new))
        text.notes([*notes, *check.notes], NEW)
        pictures(check)
        if (box := text.details("Check or change how the file was read, or add labels")).open:
            with box:
                reading.editor(NEW, like=calibrator)
    check_settings(calibrator, new)


def accept(calibrator: Calibrator, new: Upload, offer: Setting) -> None:
    set_setting(rate_key(new, calibrator.classes[1]), 100 * offer.value)


headline = st.container(gap="xsmall")
left, right = st.columns(2)
with left:
    saved = uploads.uploader("Saved calibrator (JSON)", SAVED)
with right:
    new = uploads.uploader("New predictions, with or without labels", NEW)
if saved is None or new is None:
    with headline:
        text.answer("Check a saved calibrator on a new file, and calibrate that file.")
        st.caption(
            "Upload the JSON from the Export page and a file of the same model's scores. With true "
            "labels you learn whether it still holds; without, whether the scores have shifted."
        )
with text.errors_shown("This calibrator cannot be opened"):
    loaded = saved and cached(SAVED, saved, partial(from_json, saved.file.content))
    if loaded and new:
        draw(loaded, new)
