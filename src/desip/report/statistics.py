"""Tests within a data set and across data sets. Higher scores are better throughout."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

LEVEL = 0.05
_EQUAL = 12  # Decimals past which two mean scores differ only by rounding.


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


def wilcoxon(lead: pd.Series, alternative: str = "two-sided") -> float:
    lead = lead.round(_EQUAL)
    if not lead.any():
        return 1.0
    # With tied ranks the exact table is slightly conservative, and far faster than permuting.
    method = "exact" if len(lead) <= 200 else "asymptotic"
    return stats.wilcoxon(lead[lead != 0], alternative=alternative, method=method).pvalue


def holm(p_values: list[float]) -> np.ndarray:
    return multipletests(p_values, method="holm")[1] if p_values else np.array([])


def mean_ranks(scores: pd.DataFrame) -> pd.Series:
    """`scores` is data sets x methods, and rank 1 is the best."""
    return scores.round(_EQUAL).rank(axis=1, ascending=False).mean()


def friedman(scores: pd.DataFrame) -> float:
    scores = scores.round(_EQUAL)
    if min(scores.shape) < 3 or (scores.nunique(axis=1) == 1).all():
        return np.nan
    return stats.friedmanchisquare(*scores.to_numpy().T).pvalue


def pairwise_wilcoxon(scores: pd.DataFrame) -> pd.DataFrame:
    """Methods x methods p-values, with Holm's correction over all pairs."""
    pairs = list(combinations(scores, 2))
    table = pd.DataFrame(1.0, scores.columns, scores.columns)
    for (a, b), p in zip(
        pairs, holm([wilcoxon(scores[a] - scores[b]) for a, b in pairs]), strict=True
    ):
        table.loc[a, b] = table.loc[b, a] = p
    return table
