import os
import stat

import pytest

from calib_core import CalibrationError
from calib_core.util import replacing, require_writable, write_file

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX file modes")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444, 0o666])
def test_a_replaced_file_keeps_its_mode_and_is_private_meanwhile(tmp_path, mode):
    path = tmp_path / "out.csv"
    path.touch()
    path.chmod(mode)
    with replacing(path) as scratch:
        scratch.write_text("new")
        assert mode_of(scratch) == 0o600
    assert (path.read_text(), mode_of(path)) == ("new", mode)


def test_a_new_file_gets_the_usual_mode(tmp_path):
    write_file(tmp_path / "ours", "text")
    (tmp_path / "plain").touch()
    assert mode_of(tmp_path / "ours") == mode_of(tmp_path / "plain")


def test_an_exit_leaves_no_part_file(tmp_path):
    with pytest.raises(SystemExit), replacing(tmp_path / "out.csv") as scratch:
        scratch.write_text("half")
        raise SystemExit(143)
    assert not list(tmp_path.iterdir())


def test_an_output_can_be_checked_without_a_trace(tmp_path):
    require_writable(tmp_path / "out.json")
    with pytest.raises(CalibrationError, match="folder does not exist"):
        require_writable(tmp_path / "absent" / "out.json")
    with pytest.raises(CalibrationError, match="not a file"):
        require_writable(tmp_path)
    assert not list(tmp_path.iterdir())
