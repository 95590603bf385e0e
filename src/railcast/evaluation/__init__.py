"""Forward splits and scores."""

from railcast.evaluation.scores import score
from railcast.evaluation.splits import first_test_day

__all__ = ["first_test_day", "score"]
