"""What a benchmark case is. `run.py` times the cases that each file in `cases/` yields from `cases(size, folder)`.

`size` is one of SIZES, where large is ten times usual. `cases` writes its simulated inputs into `folder`, from seeds
that nothing was tuned on. Cases run in order, so a later one may use the model that an earlier one wrote.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

SIZES = ("small", "usual", "large")
# The scorer and its peers, the real records, and a Python that has the peers' libraries.
YARDSTICK = Path(os.environ.get("RAILCAST_YARDSTICK", Path(__file__).parents[2] / "shared" / "yardstick"))
DATA = Path(os.environ.get("RAILCAST_DATA", Path(__file__).parents[2] / "shared" / "data"))
PEER_PYTHON = os.environ.get("RAILCAST_PEER_PYTHON", sys.executable)


@dataclass
class Case:
    """One verb on one input.

    `words` follow `railcast`, `call` is the same in Python and `request` over HTTP, to the process `server`.
    `peers` are whole commands.
    """

    name: str
    rows: int
    words: Sequence[object] | None = None
    call: Callable[[], object] | None = None
    peers: dict[str, Sequence[object]] = field(default_factory=dict)
    request: Callable[[], object] | None = None
    server: int | None = None


def peer(*words):
    """The command for one of the yardstick's peers, which take railcast's own words."""
    return [PEER_PYTHON, YARDSTICK / "peers.py", *words]


def time_call(work, pid=None):
    """Seconds that `work` takes, and the peak resident MB of this process, or of `pid`, meanwhile."""
    process, done, sizes = psutil.Process(pid), threading.Event(), [0]

    def watch():
        with suppress(psutil.Error):
            sizes.append(process.memory_info().rss)
            while not done.wait(0.02):
                sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    start = time.perf_counter()
    try:
        work()
        seconds = time.perf_counter() - start
    finally:
        done.set()
        watcher.join()
    return seconds, max(sizes) / 2**20


def time_command(words):
    """Seconds and peak resident MB of a command, start-up included."""
    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen([str(word) for word in words], stdout=subprocess.DEVNULL, stderr=errors)
        measured = time_call(child.wait, child.pid)
        if child.returncode:
            errors.seek(0)
            raise RuntimeError(errors.read().decode(errors="replace")[-500:])
    return measured
