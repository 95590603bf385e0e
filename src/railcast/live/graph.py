"""The train graph of a snapshot."""

from typing import Any

from railcast.delay.analysis.graph_spec import graph_spec
from railcast.language import Language
from railcast.live.snapshot import Snapshot


def live_graph(snapshot: Snapshot, train: str | None, lang: Language) -> dict[str, Any] | None:
    """Along one train's route, or else along the busiest."""
    corridor = snapshot.train(train)["station"].unique(maintain_order=True).to_list() if train else []
    if snapshot.runs.is_empty():
        return None
    return graph_spec(snapshot.runs, snapshot.forecasts, at=snapshot.now, corridor=corridor or None, lang=lang)
