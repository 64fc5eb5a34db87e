"""Keep each tab's work in memory for a while after its connection has gone."""

import ctypes
import gc
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import pyarrow as pa

from .analysis import Analysis
from .files import FIT, MODEL, TEST, File, Upload
from .jobs import Jobs

KEPT_SECONDS = 30 * 60
RESULTS_SECONDS = 60  # results can be computed again, and take more room than the files
NOTICE_SECONDS = 24 * 60 * 60  # for so long, a tab that returns is told that its files are gone
RELEASE_SECONDS = 2, 6, 60  # the last page holds its data until the next is drawn, however slowly
MAX_BYTES = 2 * 10**9  # in all, for tabs that are not connected


@dataclass
class Download:
    address: str
    file_name: str
    content: str | bytes | None  # None once it has been fetched


def _widget_key() -> str:
    return f"upload-{uuid4().hex}"


@dataclass
class Uploader:
    """A place to choose a file. The last of its widgets is the one in view."""

    take: Callable[[File], None]
    widgets: list[str] = field(default_factory=lambda: [_widget_key()])  # their keys
    taken: set[str] = field(default_factory=set)  # Streamlit's ids of the files

    @property
    def live_widgets(self) -> list[str]:
        """The one before the last stays too, as the browser may already be sending it a file."""
        return self.widgets[-2:]

    def note_taken(self, widget: str, file_id: str) -> None:
        self.taken.add(file_id)
        if widget == self.widgets[-1]:
            self.widgets.append(_widget_key())


@dataclass(eq=False)
class Workspace:
    """Everything that belongs to one browser tab."""

    browser: str | None = None  # its cookie
    session: str = ""
    uploads: dict[str, Upload] = field(default_factory=dict)  # by slot
    replaced: dict[str, Upload] = field(default_factory=dict)  # until their successor is read
    settings: dict[str, Any] = field(default_factory=dict)  # by widget key
    uploaders: dict[str, Uploader] = field(default_factory=dict)
    downloads: dict[str, Download] = field(default_factory=dict)  # by the token in its address
    analysis: Analysis | None = None
    jobs: Jobs = field(default_factory=Jobs)
    connected: bool = True
    seen: float = 0.0  # when it was last used, or lost its connection
    lost_files: bool = False

    @property
    def files(self) -> set[File]:
        uploads = [*self.uploads.values(), *self.replaced.values()]
        uploads += [upload.labels for upload in uploads if upload.labels]
        return {upload.file for upload in uploads}

    @property
    def model_uploads(self) -> dict[str, Upload]:
        """The files of further models, by slot."""
        return {slot: each for slot, each in self.uploads.items() if slot.startswith(MODEL)}

    def put_predictions(self, file: File) -> None:
        """A new file comes without the last one's labels, test file and other models."""
        last = self._pop_sidebar_uploads()
        self.replaced = self.replaced or last
        self.lost_files = False
        self.jobs.clear()  # or the results of pages that are not open would hold the last files
        self.uploads[FIT] = Upload(file)

    def put_model(self, file: File) -> None:
        self.uploads[MODEL + file.key] = Upload(file)

    def go_back(self) -> None:
        """Give up a file that cannot be read, for the files that it replaced."""
        self._pop_sidebar_uploads()
        self.uploads |= self.replaced
        self.replaced = {}

    def _pop_sidebar_uploads(self) -> dict[str, Upload]:
        slots = [slot for slot in (FIT, TEST, *self.model_uploads) if slot in self.uploads]
        return {slot: self.uploads.pop(slot) for slot in slots}

    def revise(self, slot: str, file: File, revision: Callable[[Upload], Upload]) -> None:
        """Change how a file is read, unless another has taken its slot since the page was drawn."""
        upload = self.uploads.get(slot)
        if upload and upload.file is file:
            self.uploads[slot] = revision(upload)

    def change(self, slot: str, file: File, name: str, value: Any) -> None:
        """Change one reading setting of a file."""
        self.revise(slot, file, lambda upload: upload.changed(name, value))

    def put_labels(self, slot: str, labels: File | None) -> None:
        if slot in self.uploads:
            self.uploads[slot] = self.uploads[slot].with_labels(labels)

    def end_analysis(self) -> None:
        if self.analysis:
            self.analysis.jobs.clear()
            self.analysis = None
            release_memory_soon()

    def drop_results(self) -> None:
        self.jobs.clear()
        self.downloads = {}
        self.end_analysis()

    def clear(self) -> None:
        self.lost_files |= bool(self.uploads)
        self.uploads, self.replaced, self.settings = {}, {}, {}
        self.drop_results()


class Store:
    """The workspaces of all tabs. Only the browser that made one can get it back."""

    def __init__(
        self, is_connected: Callable[[str], bool], clock: Callable[[], float] = time.time
    ) -> None:
        self._is_connected, self._clock = is_connected, clock
        self._spaces: list[Workspace] = []
        self._lock = threading.Lock()

    def open(self, browser: str | None, session: str, resumes: str = "") -> Workspace:
        """A new session's workspace: a copy of that of the session named in `resumes`, or else of
        the tab that this browser used or closed last. So two tabs never change each other.
        """
        if browser:
            self.sweep()
        space = Workspace(browser, session, seen=self._clock())
        with self._lock:
            if own := self._of(browser):
                last = max(own, key=lambda each: (each.session in resumes, each.seen))
                _carry_over(last, space)
            self._spaces.append(space)
        return space

    def use(self, space: Workspace) -> None:
        with self._lock:
            space.connected, space.seen = True, self._clock()

    def clear(self, space: Workspace) -> None:
        """Forget the work of this tab, and of its browser's other tabs."""
        with self._lock:
            for each in {space, *self._of(space.browser)}:
                each.clear()
                each.lost_files &= each.connected and each is not space
        release_memory_soon()

    def find_download(self, browser: str | None, token: str) -> Download | None:
        """The download with this token, if it was made for this browser."""
        with self._lock:
            for space in self._spaces:
                if space.browser in (browser, None) and token in space.downloads:
                    return space.downloads[token]
        return None

    def sweep(self) -> None:
        """Notice lost connections, and let go of what is too old or past the cap."""
        now = self._clock()
        with self._lock:
            for space in self._spaces:
                was_connected = space.connected
                space.connected = self._is_connected(space.session)
                if was_connected and not space.connected:
                    space.seen = now
            self._free_disconnected(now)

    def _free_disconnected(self, now: float) -> None:
        """Give the room to the tabs that left last. A file that tabs share counts once."""
        away = [space for space in self._spaces if not space.connected]
        counted = {file for space in self._spaces if space.connected for file in space.files}
        room = MAX_BYTES
        for space in sorted(away, key=lambda each: each.seen, reverse=True):
            age = now - space.seen
            size = sum(file.size for file in space.files - counted)
            if age > RESULTS_SECONDS:
                space.drop_results()
            if age > KEPT_SECONDS or size > room:
                if space.uploads:
                    release_memory_soon()
                space.clear()
            else:
                counted |= space.files
                room -= size
            if age > NOTICE_SECONDS:
                self._spaces.remove(space)

    def _of(self, browser: str | None) -> list[Workspace]:
        return [space for space in self._spaces if browser and space.browser == browser]


def _carry_over(old: Workspace, new: Workspace) -> None:
    new.uploads, new.replaced = dict(old.uploads), dict(old.replaced)
    new.settings, new.lost_files = dict(old.settings), old.lost_files
    if not old.connected:  # after a reload, nothing need be fitted again
        new.analysis, old.analysis = old.analysis, None
        new.jobs, old.jobs = old.jobs, new.jobs


def release_memory_soon() -> None:
    """Hand freed memory back to the system, once the page has been drawn."""

    def release() -> None:
        gc.collect()
        pa.default_memory_pool().release_unused()
        with suppress(OSError, AttributeError, TypeError):  # only glibc has this, or needs it
            ctypes.CDLL(None).malloc_trim(0)

    for seconds in RELEASE_SECONDS:
        timer = threading.Timer(seconds, release)
        timer.daemon = True
        timer.start()
