"""What a benchmark case is. `run.py` times the cases that each file in `cases/` yields from `cases(size, folder)`.

`size` is one of SIZES, where large is ten times usual. `cases` writes its simulated inputs into `folder`, from seeds
that nothing was tuned on. Cases run in order, so a later one may use the model that an earlier one wrote.
"""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

SIZES = ("small", "usual", "large")
# The scorer and its peers, the real records, and a Python that has the peers' libraries.
YARDSTICK = Path(os.environ.get("RAILCAST_YARDSTICK", Path(__file__).parents[2] / "shared" / "yardstick"))
DATA = Path(os.environ.get("RAILCAST_DATA", Path(__file__).parents[2] / "shared" / "data"))
PEER_PYTHON = os.environ.get("RAILCAST_PEER_PYTHON", sys.executable)


@dataclass
class Case:
    """One verb on one input. `words` follow `railcast`; `call` is the same in Python; `peers` are whole commands."""

    name: str
    rows: int
    words: Sequence[object] | None = None
    call: Callable[[], object] | None = None
    peers: dict[str, Sequence[object]] = field(default_factory=dict)


def peer(*words):
    """The command for one of the yardstick's peers, which take railcast's own words."""
    return [PEER_PYTHON, YARDSTICK / "peers.py", *words]
