"""Loss against a model's size and speed, and the smallest model that is nearly the best."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from desip.report.leads import Scale
from desip.report.results import Results, geometric_mean, in_words
from desip.report.wording import figure, member_count

NEAR = 0.01
_KEYS = ["dataset", "pool", "method"]


def undominated(costs: pd.Series, losses: pd.Series) -> pd.Series:
    """Whether no other model is as good on both counts, and better on one."""
    cost, loss = costs.to_numpy()[:, None], losses.to_numpy()[:, None]
    beaten = (cost >= cost.T) & (loss >= loss.T) & ((cost > cost.T) | (loss > loss.T))
    return pd.Series(~beaten.any(axis=1), costs.index)


@dataclass
class Front:
    key: str
    title: str
    label: str  # What the loss is.
    models: pd.DataFrame  # By pool and method: `loss`, `kept` members and `milliseconds`.
    table: str | None = None  # The user's own data set, if it is about one.
    barred: tuple[str, ...] = ()  # The methods that are not held to the study's budget.

    @cached_property
    def allowed(self) -> pd.DataFrame:
        return self.models[~self.models.index.isin(self.barred, level=1)]

    @property
    def best(self) -> str:
        return "the best under the budget" if self.barred else "the best"

    @cached_property
    def bound(self) -> float:
        best = self.allowed["loss"].min()
        return best + NEAR * abs(best)

    @cached_property
    def smallest(self) -> tuple[str, str]:
        """By members, which unlike times are the same in every run."""
        near = self.allowed[self.allowed["loss"] <= self.bound]
        return near.sort_values(["kept", "loss"], kind="stable").index[0]

    def name(self, model: tuple[str, str]) -> str:
        return f"{model[1]} on {model[0]}"

    def _described(self, model: tuple[str, str]) -> str:
        kept, loss = self.models.loc[model, ["kept", "loss"]]
        members = f"{member_count(kept)} member{'s' * (member_count(kept) != '1')}"
        return f"{self.name(model)}, with {members}, at {figure(loss, 4)}"

    @property
    def text(self) -> str:
        best = self.allowed["loss"].idxmin()
        found = f"By {self.label}, the smallest model within {NEAR:.0%} of {self.best} is "
        if self.models.loc[self.smallest, "loss"] == self.models.loc[best, "loss"]:
            found += f"the best itself: {self._described(self.smallest)}."
        else:
            found += f"{self._described(self.smallest)}. The best is {self._described(best)}."
        return f"{found} It is picked by these test scores, so they flatter it a little."


def _as_losses(means: pd.Series, scale: Scale) -> tuple[pd.Series, str]:
    if scale.is_loss:
        return means, f"test {scale.title}"
    if scale.own_unit:
        return -means, f"minus test {scale.title}"
    return 1 - means, f"1 - test {scale.title}"


def _averaged(rows: pd.DataFrame, scale: Scale, reference: str) -> tuple[str, pd.DataFrame]:
    """Losses in the units of several data sets count as ratios."""
    losses, label = _as_losses(rows["mean"], scale)
    rows, several = rows.assign(loss=losses), rows["dataset"].nunique() > 1
    models = rows.groupby(["pool", "method"], sort=False)[["loss", "kept", "milliseconds"]].mean()
    if several and scale.is_loss:
        models["loss"] = rows.groupby(["pool", "method"])["loss"].agg(geometric_mean)
        models["loss"] /= models["loss"].xs(reference, level="method").item()
        return f"{label} over {in_words(reference)}'s", models
    return f"mean of {label}" if several else label, models


def _fronts(results: Results) -> Iterator[Front]:
    timings = results.tables["timings"].query("stage == 'select'")[[*_KEYS, "milliseconds"]]
    own = [name for name, source in results.about["sources"].items() if source["own"]]
    for dataset in own:
        rows = results.of_dataset("summary", dataset).dropna(subset="mean").merge(timings)
        found = _averaged(rows, results.scale(results.metric(dataset)), results.reference)
        yield Front(dataset, dataset, *found, dataset)
    for one in results.comparisons:
        if len(rows := one.summary[~one.summary["dataset"].isin(own)].merge(timings)):
            key = one.key + "_" * (one.key in own)
            yield Front(key, one.title, *_averaged(rows, one.scale, one.reference))


def fronts_of(results: Results) -> list[Front]:
    """One for each of the user's tables across its pools, and one for each other comparison."""
    methods = results.tables["summary"]["method"].unique()
    barred = tuple(method for method in methods if not results.may_recommend(method))
    fronts = (replace(front, barred=barred) for front in _fronts(results))
    return [front for front in fronts if len(front.models) > 1 and len(front.allowed)]
