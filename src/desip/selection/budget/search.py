"""Find the affordable members whose best weighted average has the least squared error.

`gram` is positive definite, and weights `w` that sum to 1 have the error `w @ gram @ w`. Without
that constraint, the `x >= 0` that minimises `x @ gram @ x / 2 - x.sum()` has the same direction,
and its sum is 1 over the error. So one solve tells what each further member would bring.
"""

from typing import NamedTuple

import numpy as np

from desip.selection.adaptive.pivoting import non_negative

_STARTS = 4  # The best members, each of which begins a search.
_PASSES = 3  # Of exchanges. Hardly any search improves after the second.
_GAIN = 1 + 1e-9  # Less is rounding.


class Team(NamedTuple):
    members: np.ndarray
    shares: np.ndarray  # Positive.

    @property
    def merit(self) -> float:
        return float(self.shares.sum())


def _team(gram: np.ndarray, members: np.ndarray) -> Team:
    """Without the members that get no share."""
    if not len(members):
        return Team(members, np.zeros(0))
    every = np.ones(len(members))
    shares = non_negative(gram[np.ix_(members, members)], every, every > 0)
    return Team(members[shares > 0], shares[shares > 0])


def _filled(
    gram: np.ndarray, costs: np.ndarray, room: float, members: np.ndarray, prices: np.ndarray
) -> Team:
    """Add the member that brings the most for its price, while any fits and helps."""
    team = _team(gram, members)
    while True:
        fits = costs <= room - costs[team.members].sum()
        fits[team.members] = False
        links = gram[team.members]
        slopes = 1 - team.shares @ links
        if not (open_ := np.flatnonzero(fits & (slopes > 0) & np.isfinite(prices))).size:
            return team
        explained = np.linalg.solve(links[:, team.members], links[:, open_]) * links[:, open_]
        novelty = (gram.diagonal()[open_] - explained.sum(axis=0)).clip(1e-300)
        best = open_[(slopes[open_] ** 2 / novelty / prices[open_]).argmax()]
        if (larger := _team(gram, np.r_[team.members, best])).merit <= team.merit * _GAIN:
            return team
        team = larger


def best_team(gram: np.ndarray, costs: np.ndarray, room: float) -> Team:
    """Greedy searches from several starts, and then each member in turn gives up its place."""
    # A dear member can be worth all the room, and many cheap ones can be worth more.
    pricings = [np.ones(len(costs))]
    if np.ptp(costs):
        pricings.append(costs / costs.max() + 1e-9)
    affordable = np.flatnonzero(costs <= room)
    firsts = affordable[gram.diagonal()[affordable].argsort(kind="stable")[:_STARTS]]
    starts = [firsts[:0], *firsts[1:, None]]
    tried = (_filled(gram, costs, room, one, prices) for one in starts for prices in pricings)
    team = max(tried, key=lambda one: one.merit)
    for _ in range(_PASSES):
        before = team
        for leaving in before.members:
            for prices in pricings:
                barred = np.where(np.arange(len(costs)) == leaving, np.inf, prices)
                other = _filled(gram, costs, room, team.members[team.members != leaving], barred)
                team = other if other.merit > team.merit * _GAIN else team
        if team is before:
            break
    return team
