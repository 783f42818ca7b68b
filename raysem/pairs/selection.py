"""Which of a trial's evaluations counts, and where its weights are kept."""

from collections.abc import Mapping, Sequence

SCORE = "select_macro_f1"


def best_evaluation(history: Sequence[Mapping[str, float]]) -> Mapping[str, float]:
    """The evaluation with the highest score, and of equals the first."""
    return max(history, key=lambda evaluation: evaluation[SCORE])


def weights_name(step: float) -> str:
    return f"weights-{int(step)}.safetensors"
