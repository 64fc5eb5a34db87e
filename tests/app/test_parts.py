import threading
from concurrent.futures import CancelledError
from types import SimpleNamespace

import pandas as pd
import pytest
from streamlit.proto.Common_pb2 import FileURLs
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import ScriptRunContext, StopException
from streamlit.runtime.uploaded_file_manager import UploadedFile, UploadedFileRec

from calib_core.util import stop_if_asked
from pages.parts import internals, store, text, uploads
from pages.parts.files import File, Upload
from pages.parts.jobs import Jobs


def test_work_runs_once_for_its_inputs():
    jobs, runs, release = Jobs(), [], threading.Event()
    futures = [jobs.later("fit", 1, lambda: runs.append(release.wait(60))) for _ in range(3)]
    release.set()
    assert [future.result() for future in futures] == [None] * 3
    assert runs == [True]
    assert jobs.now("fit", 2, lambda: "new") == "new"


@pytest.mark.parametrize("end", [Jobs.clear, lambda jobs: jobs.drop_unfinished("fit")])
def test_work_that_nobody_waits_for_stops(end):
    jobs, started, ended = Jobs(), threading.Event(), threading.Event()
    future = jobs.later("fit", 1, lambda: (started.set(), ended.wait(60), stop_if_asked()))
    started.wait(60)
    end(jobs)
    ended.set()
    assert isinstance(future.exception(), CancelledError)


def test_work_that_streamlit_cut_short_is_done_again():
    def cut_short():
        raise StopException

    jobs = Jobs()
    with pytest.raises(StopException):
        jobs.now("table", 1, cut_short)
    assert jobs.now("table", 1, lambda: "whole") == "whole"


def test_streamlit_still_lets_an_upload_be_freed(monkeypatch):
    assert {"uploaded_file_mgr", "session_id"} <= set(ScriptRunContext.__annotations__)
    manager = MemoryUploadedFileManager("/upload")
    manager.add_file("user", UploadedFileRec("file", "a.csv", "text/csv", b"1"))
    context = SimpleNamespace(uploaded_file_mgr=manager, session_id="user")
    monkeypatch.setattr(internals, "get_script_run_ctx", lambda: context)
    internals.forget_upload("file")
    assert manager.get_files("user", ["file"]) == []


def test_a_new_run_does_not_drop_the_address_for_an_upload():
    internals.keep_upload_addresses()
    queue, answer = ForwardMsgQueue(), ForwardMsg()
    answer.file_urls_response.response_id = "request"
    queue.enqueue(answer)
    queue.clear(retain_lifecycle_msgs=True)
    assert queue.flush() == [answer]


def test_a_run_that_ends_while_it_takes_a_file_leaves_it_to_the_next(monkeypatch):
    taken = []

    def take(file):
        taken.append(file.content)
        if len(taken) == 1:
            raise StopException

    box = store.Uploader(take)
    chosen = UploadedFile(UploadedFileRec("file", "a.csv", "text/csv", b"1"), FileURLs())
    monkeypatch.setattr(uploads, "workspace", lambda: store.Workspace(uploaders={"fit": box}))
    monkeypatch.setattr(uploads.st, "session_state", {box.widgets[0]: chosen})
    monkeypatch.setattr(internals, "forget_upload", lambda file_id: None)
    with pytest.raises(StopException):
        uploads.receive()
    uploads.receive()
    uploads.receive()
    assert taken == [b"1", b"1"]


def test_a_late_click_on_a_control_of_the_last_file_changes_nothing():
    space, old, new = store.Workspace(), File("old.csv", b""), File("new.csv", b"")
    space.put_predictions(old)
    space.put_predictions(new)
    space.change("fit", old, "weight", "size")
    assert space.uploads == {"fit": Upload(new)}


@pytest.fixture
def world():
    """A store, with a clock and a set of lost connections to move by hand."""
    world = SimpleNamespace(now=0, gone=set())
    world.store = store.Store(lambda session: session not in world.gone, lambda: world.now)
    return world


def working(world, browser, session, size=10):
    world.now += 1
    space = world.store.open(browser, session)
    space.uploads = {"fit": Upload(File(session, bytes(size)))}
    space.settings["seed"] = session
    return space


def leave(world, session, seconds=1):
    world.gone.add(session)
    world.store.sweep()
    world.now += seconds
    world.store.sweep()


def test_work_is_kept_for_30_minutes_after_the_connection_goes(world):
    space = working(world, "ann", "first")
    world.now += 10 * 3600
    leave(world, "first", 29 * 60)
    assert space.uploads["fit"].name == "first"
    leave(world, "first", 2 * 60)
    back = world.store.open("ann", "second")
    assert (back.uploads, back.settings, back.lost_files) == ({}, {}, True)


@pytest.mark.parametrize(("owner", "visitor"), [("ann", "bob"), ("ann", None), (None, None)])
def test_another_browser_gets_nothing(world, owner, visitor):
    working(world, owner, "first")
    leave(world, "first")
    other = world.store.open(visitor, "second", resumes="first")
    assert (other.uploads, other.settings) == ({}, {})


def test_each_tab_gets_its_own_work_back(world):
    working(world, "ann", "left"), working(world, "ann", "right")
    world.now += 1
    world.gone.add("left")
    assert world.store.open("ann", "reloaded").uploads["fit"].name == "left"
    leave(world, "right")
    leave(world, "reloaded")
    assert world.store.open("ann", "woken", resumes="x, right").settings == {"seed": "right"}


def test_the_cap_takes_those_who_left_first_and_nobody_who_is_connected(world, monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 100)
    sizes = {"early": 40, "middle": 40, "late": 40, "huge": 101, "connected": 500}
    spaces = {name: working(world, name, name, size) for name, size in sizes.items()}
    for name in ("early", "middle", "late", "huge"):
        leave(world, name)
    assert [name for name in sizes if spaces[name].uploads] == ["middle", "late", "connected"]


def test_clearing_reaches_every_tab_of_one_browser(world):
    spaces = [working(world, *who) for who in (("ann", "a"), ("ann", "b"), ("bob", "c"))]
    world.store.clear(spaces[0])
    assert [bool(space.uploads or space.settings) for space in spaces] == [False, False, True]


def test_a_column_of_names_is_as_wide_as_its_longest():
    groups = pd.Series(["low", "intermediate", "high"], name="Group")
    assert text._width(groups) >= 90
