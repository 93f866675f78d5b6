"""Tests within a data set and across data sets. Higher scores are better throughout."""

from dataclasses import dataclass
from itertools import combinations, permutations
from math import factorial

import numpy as np
import pandas as pd
from scipy import stats

LEVEL = 0.05
_EQUAL = 12  # Decimals past which two mean scores differ only by rounding.
_MANY_DATASETS = 200  # Beyond these, the tests' limiting distributions are close enough.
_MOST_ARRANGEMENTS = 10**6
_DRAWS = 100_000  # A p of 0.05 then has a standard error of 0.0007.


@dataclass(frozen=True)
class Estimate:
    mean: float
    variance: float
    freedom: float

    def interval(self, level: float = LEVEL) -> tuple[float, float]:
        reach = stats.t.isf(level / 2, self.freedom) * np.sqrt(self.variance)
        return self.mean - reach, self.mean + reach

    @property
    def p(self) -> float:
        if self.variance == 0:
            return float(self.mean == 0)
        return 2 * stats.t.sf(abs(self.mean) / np.sqrt(self.variance), self.freedom)


def corrected_t(differences: np.ndarray, test_ratio: float) -> Estimate:
    """Nadeau and Bengio's estimate. Repeats share rows, so the plain variance is too small."""
    count = len(differences)
    variance = differences.var(ddof=1) * (1 / count + test_ratio) if count > 1 else np.nan
    return Estimate(differences.mean(), variance, count - 1)


def pooled(estimates: list[Estimate]) -> Estimate:
    """The mean of independent estimates, with Welch and Satterthwaite's degrees of freedom."""
    means, variances, freedoms = np.array([list(vars(one).values()) for one in estimates]).T
    total = variances.sum()
    freedom = total**2 / (variances**2 / freedoms).sum() if total > 0 else freedoms.sum()
    return Estimate(means.mean(), total / len(means) ** 2, freedom)


def wins_draws_losses(ours: pd.Series, theirs: pd.Series) -> tuple[int, int, int]:
    lead = (ours - theirs).round(_EQUAL)
    return int((lead > 0).sum()), int((lead == 0).sum()), int((lead < 0).sum())


def sign_test(wins: int, draws: int, losses: int) -> float:
    """One-tailed. Draws are shared out evenly, and an odd one is left out."""
    trials = wins + losses + draws - draws % 2
    return stats.binomtest(wins + draws // 2, trials, alternative="greater").pvalue if trials else 1


def _chance_of_at_most(ranks: np.ndarray, limit: int) -> float:
    """For the sum of whole `ranks`, of which a fair coin keeps each."""
    chances = np.zeros(limit + 1)
    chances[0] = 1
    for rank in ranks:
        chances[rank:] += chances[:-rank]
    return chances.sum() / 2.0 ** len(ranks)


def wilcoxon(lead: pd.Series, alternative: str = "two-sided") -> float:
    """Exact for the ranks as they are, tied or not. Draws are left out."""
    leads = lead.round(_EQUAL).to_numpy(float)
    leads = leads[leads != 0]
    if np.isnan(leads).any():
        return np.nan
    if len(leads) > _MANY_DATASETS:
        return stats.wilcoxon(leads, alternative=alternative, method="asymptotic").pvalue
    ranks = (2 * stats.rankdata(np.abs(leads))).astype(int)  # Tied ranks end in a half.
    ahead, behind = ranks[leads > 0].sum(), ranks[leads < 0].sum()
    if alternative == "two-sided":
        return min(1.0, 2 * _chance_of_at_most(ranks, min(ahead, behind)))
    return _chance_of_at_most(ranks, {"greater": behind, "less": ahead}[alternative])


def holm(p_values: list[float]) -> np.ndarray:
    # It would load polars, whose threads must not run while the workers are forked.
    from statsmodels.stats.multitest import multipletests

    return multipletests(p_values, method="holm")[1] if p_values else np.array([])


def winners(scores: pd.DataFrame) -> pd.DataFrame:
    """True for the best of each row, and for all that tie with it."""
    return scores.sub(scores.max(axis=1), axis=0).round(_EQUAL) == 0


def mean_ranks(scores: pd.DataFrame) -> pd.Series:
    """`scores` is data sets x methods, and rank 1 is the best."""
    return scores.round(_EQUAL).rank(axis=1, ascending=False).mean()


def _every_rank_sum(ranks: np.ndarray) -> np.ndarray:
    """Arrangements x methods. The methods are interchangeable, so one data set stays as it is."""
    sums = ranks[:1]
    for own in ranks[1:]:
        sums = (sums[:, None] + np.array(list(permutations(own)))).reshape(-1, len(own))
    return sums


def _random_rank_sums(ranks: np.ndarray) -> np.ndarray:
    """Draws x methods. Sorting keeps the order of the table from changing them."""
    rng, sums = np.random.default_rng(0), np.zeros((_DRAWS, ranks.shape[1]))
    for own in sorted(np.sort(ranks).tolist()):
        sums += rng.permuted(np.broadcast_to(own, sums.shape), axis=1)
    return sums


def friedman(scores: pd.DataFrame) -> float:
    """By permuting each data set's ranks, because chi-squared is far off for few data sets."""
    scores = scores.round(_EQUAL)
    n_datasets, n_methods = scores.shape
    if min(scores.shape) < 3 or (scores.nunique(axis=1) == 1).all() or scores.isna().any(axis=None):
        return np.nan
    if n_datasets > _MANY_DATASETS:
        return stats.friedmanchisquare(*scores.to_numpy().T).pvalue
    ranks = scores.rank(axis=1).to_numpy()
    observed = ranks.sum(axis=0)
    if factorial(n_methods) ** (n_datasets - 1) <= _MOST_ARRANGEMENTS:
        sums = _every_rank_sum(ranks)
    else:  # The observed arrangement counts as a draw, so p is never 0.
        sums = np.vstack([observed, _random_rank_sums(ranks)])
    return float(np.mean(np.vecdot(sums, sums) >= observed @ observed))


def pairwise_wilcoxon(scores: pd.DataFrame) -> pd.DataFrame:
    """Methods x methods p-values, with Holm's correction over all pairs."""
    pairs = list(combinations(scores, 2))
    table = pd.DataFrame(1.0, scores.columns, scores.columns)
    for (a, b), p in zip(
        pairs, holm([wilcoxon(scores[a] - scores[b]) for a, b in pairs]), strict=True
    ):
        table.loc[a, b] = table.loc[b, a] = p
    return table
