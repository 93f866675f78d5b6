"""Choose the members that a budget buys."""

from functools import cached_property

import numpy as np

from desip.core.arrays import equal_weights
from desip.core.targets import as_wanted, averaged
from desip.selection.adaptive import smooth
from desip.selection.adaptive.static import static_weights, typical_disagreement
from desip.selection.balance import keeping_balance
from desip.selection.baselines import error_gram
from desip.selection.budget.search import best_team
from desip.selection.evidence import Evidence

# Both suited the design tables, on which 0.5 to 0.8 and 10 to 50 did about as well.
IMITATION = 0.7  # The blend's share in the goal. The targets alone would reward lucky members.
PENALTY = 20.0  # On uneven weights, in rows' worth of the members' disagreement.
_EVEN = 10.0  # The same for bagged members, in multiples of all rows: their weights stay equal.


class Shortlist:
    """Members are judged by how near they come to the targets and to the whole pool's blend."""

    def __init__(self, evidence: Evidence, costs: np.ndarray, room: float, seed: int) -> None:
        self.costs, self.room, self.bagged = costs, room, evidence.out_of_bag is not None
        self.rows = rows = keeping_balance(evidence).held_out
        rng, prior = np.random.default_rng([seed, 2]), equal_weights(evidence.weights)
        self.folds = rows.folds(rng)
        loss = evidence.metric.smooth[0] if evidence.metric else "squared"
        self.blend, self.by_row = prior, np.tile(prior, (len(rows), 1))
        if self.folds and not self.bagged:
            self.blend, self.by_row = static_weights(rows, prior, self.folds, loss, rng)
        blended, wanted = averaged(rows.outputs, self.blend), as_wanted(rows.targets, rows.outputs)
        self.emphasis = rows.emphasis[:, None] * smooth.emphasis(loss, blended, wanted)

    def _weights(self, among: np.ndarray | slice, blend: np.ndarray) -> np.ndarray:
        rows, each = self.rows[among], np.eye(len(blend))
        toward = each - IMITATION * blend
        gram = toward @ error_gram(rows, self.emphasis[among]) @ toward.T
        scale = float(np.median(gram.diagonal())) or gram.trace() or 1
        penalty = typical_disagreement(gram) * (_EVEN if self.bagged else PENALTY / len(rows))
        gram = (gram + penalty * each) / scale
        team = best_team(gram + 1e-9 * (each + each * gram), self.costs, self.room)
        return np.bincount(team.members, equal_weights(team.shares), len(blend))

    @cached_property
    def weights(self) -> np.ndarray:
        """Above 0 for the chosen members."""
        return self._weights(slice(None), self.blend)

    def unseen_weights(self) -> np.ndarray:
        """For each tested row, fold after fold: those that are chosen without its fold."""
        found = [self._weights(train, self.by_row[test[0]]) for train, test in self.folds]
        return np.repeat(found, [len(fold.test) for fold in self.folds], axis=0)
