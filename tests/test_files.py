import errno
import subprocess
import sys

import pytest

from railcast import InputError
from railcast.files import replacing, would_be_read


@pytest.fixture
def earlier(tmp_path):
    (path := tmp_path / "out.csv").write_bytes(b"earlier")
    return path


@pytest.mark.parametrize(
    ("fault", "seen"), [(OSError(errno.ENOSPC, "No space left"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_a_full_disk_or_ctrl_c_leaves_the_earlier_file(earlier, fault, seen):
    with pytest.raises(seen), replacing(earlier) as stream:
        stream.write(b"half")
        raise fault
    assert earlier.read_bytes() == b"earlier"
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_killed_writer_leaves_the_earlier_file(earlier):
    script = (
        "import sys, time; from railcast.files import replacing\n"
        "with replacing(sys.argv[1]) as f: f.write(b'half'); f.flush(); print(flush=True); time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", script, earlier], stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        writer.kill()
    assert earlier.read_bytes() == b"earlier"


def test_outputs_that_would_spoil_an_input(earlier):
    folder = earlier.parent
    assert would_be_read(earlier, earlier)
    assert would_be_read(folder / "new.csv", folder)
    assert would_be_read(folder / "new.csv", folder / "*.csv")
    assert not would_be_read(folder / "report.html", folder)
    assert not would_be_read(folder / "new.csv", earlier)
