import threading
from concurrent.futures import CancelledError
from types import SimpleNamespace

import pytest
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import ScriptRunContext
from streamlit.runtime.uploaded_file_manager import UploadedFileRec

from calib_core.util.blocks import stop_if_asked
from pages.parts import uploads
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


def test_streamlit_still_lets_an_upload_be_freed(monkeypatch):
    assert {"uploaded_file_mgr", "session_id"} <= set(ScriptRunContext.__annotations__)
    manager = MemoryUploadedFileManager("/upload")
    manager.add_file("user", UploadedFileRec("file", "a.csv", "text/csv", b"1"))
    context = SimpleNamespace(uploaded_file_mgr=manager, session_id="user")
    monkeypatch.setattr(uploads, "get_script_run_ctx", lambda: None)
    uploads.forget_upload("file")
    assert len(manager.get_files("user", ["file"])) == 1
    monkeypatch.setattr(uploads, "get_script_run_ctx", lambda: context)
    uploads.forget_upload("file")
    assert manager.get_files("user", ["file"]) == []
