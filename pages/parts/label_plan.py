"""The Label page's pool, controls and sheets.

A plan under way is kept as its latest sheet, just as a user keeps it between visits.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from calib_core import CalibrationError, Calibrator, LabelPlan, Predictions
from calib_core.calibrator import from_json
from calib_core.labelling import DEFAULT_LABELS, MAX_LABELS, MIN_LABELS, Pool, as_asked, pool_in
from calib_core.util import Setting, counted

from . import goal, text, uploads
from .files import FIT, File, Upload
from .workspace import cached, kept, set_setting, setting, workspace

POOL, SHEET, CALIBRATOR = "pool", "filled-sheet", "calibrator"  # the uploads' slots
PURPOSES = {
    "precision": "A precision",
    "accuracy": "An accuracy of accepted answers",
    "recall": "A recall",
    "calibration": "Calibrated probabilities",
    "check": "A check of a saved calibrator",
}
WITH_TARGET = ("precision", "accuracy", "recall")
USUAL_TARGET, MAX_TARGET = 0.95, 0.9999


def hold_sheet(file: File) -> None:
    workspace().uploads[SHEET] = Upload(file)


def current() -> "Planning | None":
    """The pool is this page's own file, or else the sidebar's, unless all its rows have labels."""
    held = workspace().uploads
    if POOL in held:
        return Planning(POOL, held[POOL])
    if FIT not in held:
        return None
    planning = Planning(FIT, held[FIT])
    try:
        planning.pool(calibrator=None)
    except CalibrationError:
        if workspace().analysis:  # the file itself is sound, but leaves nothing to label
            return None
    return planning


def _described(plan: LabelPlan) -> str:
    request = plan.request
    wanted = PURPOSES[request.purpose].lower()
    if request.target:
        wanted += f" of {as_asked(request.target)}"
    return f"This plan is for {wanted}, from {counted(request.labels, 'label')}."


@dataclass(frozen=True)
class Planning:
    slot: str
    upload: Upload

    def key(self, name: str) -> str:
        """Of a control or setting that ends with this pool."""
        return f"plan-{name}-{self.upload.file.key}"

    @property
    def latest_sheet(self) -> bytes | None:
        return setting(self.key("sheet"))

    @property
    def lower_recall(self) -> float | None:
        """What the user has settled for, where the labels could not prove the target."""
        return setting(self.key("recall"))

    def plan(self) -> LabelPlan:
        """The plan on screen. Other runs may hold it too, so it is never changed."""
        asked = self.latest_sheet or self._request()
        return cached("label-plan", (self._inputs(), asked), self._builder(self.latest_sheet))

    def take_sheet(self) -> None:
        """Add a sheet that was just uploaded. One that is refused changes nothing."""
        held = workspace().uploads
        if SHEET not in held:
            return
        filled = held[SHEET]
        build = self._builder(self.latest_sheet or filled.file.content)
        try:
            plan = build()
            if self.latest_sheet:
                plan.add_sheet(filled.table)
            self._keep(plan)
        except CalibrationError as error:
            set_setting(self.key("refusal"), error.note)
        del held[SHEET]

    def try_again(self, labels: int) -> None:
        try:
            plan = self._builder(self.latest_sheet)()
            plan.try_again(labels)
            self._keep(plan)
        except CalibrationError as error:
            set_setting(self.key("refusal"), error.note)

    def start_over(self) -> None:
        for name in ("sheet", "refusal", "notes", "recall"):
            set_setting(self.key(name), None)

    def accept(self, offer: Setting) -> None:
        """Take the number of labels, or the recall, that a message suggests."""
        set_setting(self.key(offer.name), offer.value)

    def draw_messages(self) -> None:
        if refusal := setting(self.key("refusal")):
            text.problem("Nothing was changed", refusal)
        text.notes(setting(self.key("notes")) or ())

    def draw_controls(self) -> None:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if self.latest_sheet:
                about = "Download the latest sheet first if you want to keep its labels."
                text.aside(setting(self.key("description")))
                st.button("Start another plan", on_click=self.start_over, help=about)
            else:
                self._draw_request()
        if setting(self.key("purpose")) == "check":
            uploads.uploader("Calibrator to check", CALIBRATOR)

    def _draw_request(self) -> None:
        """The controls start from the goal of the Thresholds page, if a plan can serve it."""
        last = goal.last_usable() if workspace().analysis else None
        usual_purpose, usual_target = "precision", USUAL_TARGET
        if last and last.metric in WITH_TARGET and last.target:
            usual_purpose, usual_target = last.metric, min(last.target, MAX_TARGET)
        purpose = st.selectbox(
            "What do you need?",
            list(PURPOSES),
            index=list(PURPOSES).index(usual_purpose),
            format_func=PURPOSES.__getitem__,
            width=300,
            **kept(self.key("purpose")),
        )
        if purpose in WITH_TARGET:
            st.number_input(
                "Target (%)",
                min_value=1.0,
                max_value=100 * MAX_TARGET,
                value=max(100 * usual_target, 1.0),
                step=1.0,
                format="%g",
                width=150,
                **kept(self.key("target")),
            )
        st.number_input(
            "Labels",
            min_value=MIN_LABELS,
            max_value=MAX_LABELS,
            value=DEFAULT_LABELS,
            step=50,
            help="How many rows you can label in all.",
            width=150,
            **kept(self.key("labels")),
        )

    def _keep(self, plan: LabelPlan) -> None:
        set_setting(self.key("sheet"), plan.sheet())
        set_setting(self.key("description"), _described(plan))
        set_setting(self.key("notes"), plan.notes)
        set_setting(self.key("refusal"), None)

    def _request(self) -> dict[str, Any]:
        purpose = setting(self.key("purpose"), "precision")
        request = {"labels": setting(self.key("labels"), DEFAULT_LABELS)}
        if purpose in WITH_TARGET:
            request[purpose] = round(setting(self.key("target"), 100 * USUAL_TARGET) / 100, 10)
        return request

    def _inputs(self) -> tuple[Upload, Calibrator | None, Predictions | None]:
        return self.upload, self._calibrator(), self._earlier()

    def _builder(self, sheet: bytes | None) -> Callable[[], LabelPlan]:
        """Gathers the settings now, so that the plan can be built away from the page."""
        pool, request = self.pool(self._calibrator()), self._request()
        given: Any = {"calibrator": self._calibrator(), "earlier": self._earlier()}
        if sheet is None:
            return lambda: LabelPlan(pool, **given, **request)
        return lambda: LabelPlan.from_sheet(pool, sheet, **given)

    def pool(self, calibrator: Calibrator | None) -> Pool:
        upload = self.upload
        return cached(
            ("label-pool", calibrator is None),
            (upload, calibrator),
            lambda: pool_in(upload.table, upload.hints, upload.labels_table, calibrator),
        )

    def _calibrator(self) -> Calibrator | None:
        if setting(self.key("purpose")) != "check":
            return None
        saved = workspace().uploads.get(CALIBRATOR)
        if saved is None:
            raise CalibrationError("Upload the calibrator that you want to check.")
        return cached("label-saved", saved, lambda: from_json(saved.file.content))

    def _earlier(self) -> Predictions | None:
        """The sidebar's labelled rows, if they are the user's own and have the pool's columns."""
        space = workspace()
        if self.slot == FIT or FIT not in space.uploads or space.analysis is None:
            return None
        data, pool = space.analysis.data, self.pool(self._calibrator()).rows
        columns = data.model_output.origin.scores, pool.model_output.origin.scores
        is_alike = (data.kind, data.scale) == (pool.kind, pool.scale) and columns[0] == columns[1]
        return data if is_alike else None
