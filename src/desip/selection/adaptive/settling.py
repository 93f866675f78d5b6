"""How far to go from the static weights toward the cross-validated blend, and what that gains."""

from dataclasses import replace

import numpy as np

from desip.core.deferred import by_batches
from desip.selection.adaptive.parts.scales import Amounts, Scale
from desip.selection.adaptive.start import Start
from desip.selection.adaptive.trust import standard_error, trust
from desip.selection.balance import best_tilt
from desip.selection.evidence import Evidence, Rows

_QUANTILES = np.linspace(0.02, 0.98, 49)
# Standard errors. The step is taken where the folds happened to favour it, and this is the mean
# of the favourable half of a normal distribution.
_LUCK = 0.8


def _tuned(scale: Scale, predictions: np.ndarray, rows: Rows, evidence: Evidence) -> Scale:
    """With the threshold or the shift that suits the metric."""
    if not isinstance(scale, Amounts):
        tilt = best_tilt(predictions, rows, evidence)
        return scale if tilt is None else replace(scale, tilt=tilt)
    if evidence.metric is None or len(evidence.metric.smooth) == 1:  # It was minimised.
        return scale
    shifts = np.r_[0, np.quantile(rows.targets - predictions[:, 0], _QUANTILES)]
    tried = (predictions + shifts).clip(scale.low, scale.high)
    return replace(scale, shift=float(shifts[evidence.losses(tried, rows).argmin()]))


def settle(
    start: Start, moved: np.ndarray, change: np.ndarray | None, evidence: Evidence
) -> tuple[float, Scale, float]:
    """The step, the tuned scale, and the gain on the pool's average.

    `moved` is added to the rows' predictions, and `change`, if there is one, to their scores.
    """
    rows, folds, scale, base = start.bare_rows, start.folds, start.scale, start.base
    outputs, tested, average = start.outputs, start.tested, start.average
    among = rows[tested]

    def scores(step: float) -> np.ndarray:
        found = by_batches(lambda base, moved: scale.scores(base + step * moved), base, moved)
        return found if change is None else np.add(found, step * change, out=found)

    def losses(scores: np.ndarray) -> np.ndarray:
        return start.objective.losses(scores)[tested]

    step = trust(losses(scores(1)), losses(scores(0)), among, start.mistakes(base))
    reached = scores(step)
    luck = _LUCK * standard_error(losses(reached), losses(scale.scores(average)), among)

    if change is None:
        ours = base + step * moved
    else:
        plain = by_batches(scale.predictions, reached, outputs)
        ours = plain.copy() if evidence.metric else plain
        for train, test in folds if evidence.metric else []:
            own = _tuned(scale, plain[train], rows[train], evidence)
            ours[test] = by_batches(own.predictions, reached[test], outputs[test])
        scale = _tuned(scale, plain, rows, evidence)
    del reached
    both = np.stack([ours[tested], average[tested]], axis=1)
    left, whole = evidence.losses(both[..., 0] if isinstance(scale, Amounts) else both, among)
    gain = max(float(1 - left / whole), -1.0) if whole else 0.0
    return step, scale, max(gain - luck, min(gain, 0.0))
