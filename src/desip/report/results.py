"""A finished study, and within it the comparison of methods on one kind of pool."""

import json
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from itertools import combinations
from pathlib import Path
from typing import Any, Self
from zipfile import ZipFile

import numpy as np
import pandas as pd

from desip.core.metrics import event_for
from desip.report import statistics
from desip.report.export import read_csv
from desip.report.leads import Repeats, Scale
from desip.report.statistics import Estimate

BASELINE = "full"


def in_words(method: str) -> str:
    return "the full pool" if method == BASELINE else method


def published(name: str) -> pd.DataFrame:
    return pd.read_csv(str(files("desip.report") / "published" / f"{name}.csv"))


def geometric_mean(values: Any) -> Any:
    return np.exp(np.log(np.maximum(values, 1e-300)).mean())


@dataclass
class Comparison:
    """The data sets of a study that share a pool and a metric."""

    pool: str
    metric: str
    scale: Scale
    summary: pd.DataFrame
    scores: pd.DataFrame
    repeats: dict[str, Repeats]  # By data set.
    level: float  # Of each interval, so that they hold for all methods at once (Bonferroni).
    reference: str = BASELINE  # The method that gains and tests compare with.

    @property
    def regression(self) -> bool:
        return self.scale.task == "regression"

    @property
    def key(self) -> str:
        return f"{self.pool}_{self.metric.replace(':', '_')}"

    @property
    def title(self) -> str:
        return f"{self.scale.task} with {self.pool}"

    @cached_property
    def datasets(self) -> list[str]:
        return list(self.summary["dataset"].unique())

    @cached_property
    def methods(self) -> list[str]:
        return list(self.summary["method"].unique())

    @property
    def rivals(self) -> list[str]:
        return [method for method in self.methods if method != self.reference]

    def wide(self, column: str) -> pd.DataFrame:
        """Data sets x methods."""
        table = self.summary.pivot(index="dataset", columns="method", values=column)
        return table.loc[self.datasets, self.methods]

    def own_rows(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["pool"] == self.pool) & table["dataset"].isin(self.datasets)]

    @cached_property
    def merit(self) -> pd.DataFrame:
        return self.scale.merit(self.wide("mean"))

    @cached_property
    def _by_repeat(self) -> dict[str, pd.DataFrame]:
        """For each data set, repeats x methods."""
        scores = self.scores.pivot(index=["dataset", "repeat"], columns="method", values="score")
        return {dataset: scores.loc[dataset] for dataset in self.datasets}

    def _lead(self, method: str, other: str) -> list[Estimate]:
        return [
            self.repeats[dataset].lead(own[method], own[other], self.scale)
            for dataset, own in self._by_repeat.items()
        ]

    @cached_property
    def leads(self) -> dict[str, list[Estimate]]:
        """Each method's lead in merit over the reference, per data set."""
        return {method: self._lead(method, self.reference) for method in self.methods}

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Each pair once, the better first. Tests are across the data sets, or within the one."""
        rows = []
        for method, other in combinations(self.overall.index, 2):
            lead, alone = self.merit[method] - self.merit[other], len(self.datasets) == 1
            p = self._lead(method, other)[0].p if alone else statistics.wilcoxon(lead)
            rows.append((method, other, float(self.scale.percent(lead.mean())), p))
        table = pd.DataFrame(rows, columns=["method", "other", "gain", "p"])
        tested = table["p"].notna()
        table.loc[tested, "p"] = statistics.holm(table.loc[tested, "p"].tolist())
        return table

    @cached_property
    def overall(self) -> pd.DataFrame:
        """Per method, best first."""
        rows = {
            method: list(self.scale.gain(statistics.pooled(estimates), self.level))
            for method, estimates in self.leads.items()
        }
        table = pd.DataFrame(rows, ["gain", "low", "high"]).T
        table["size"], table["rank"] = self.wide("size").mean(), statistics.mean_ranks(self.merit)
        leads = [self.merit[method] - self.merit[self.reference] for method in self.rivals]
        table["p"] = pd.Series(statistics.holm([*map(statistics.wilcoxon, leads)]), self.rivals)
        return table.sort_values("gain", ascending=False, kind="stable")

    def record(self, method: str, baseline: str) -> tuple[int, int, int]:
        return statistics.wins_draws_losses(self.merit[method], self.merit[baseline])


def _comparable(summary: pd.DataFrame, reference: str) -> pd.DataFrame:
    """The data sets on which the reference has a score, and the methods that have one on each."""
    based = summary.loc[(summary["method"] == reference) & summary["mean"].notna(), "dataset"]
    summary = summary[summary["dataset"].isin(based)]
    return summary[~summary["method"].isin(summary.loc[summary["mean"].isna(), "method"])]


@dataclass
class Results:
    about: dict[str, Any]  # The content of provenance.json.
    tables: dict[str, pd.DataFrame]  # Those of `gather`, for all data sets.

    @classmethod
    def read(cls, summary: Path) -> Self:
        with ZipFile(summary) as archive:
            names = [name for name in archive.namelist() if name.endswith(".csv")]
            tables = {Path(name).stem: read_csv(archive.open(name)) for name in names}
            return cls(json.loads(archive.read("provenance.json")), tables)

    @property
    def reference(self) -> str:
        return self.about["study"]["reference"]

    @property
    def budgeted(self) -> bool:
        """Whether the study has a budget, which holds for every method but the full pool."""
        return self.about["study"]["budget"] is not None

    def may_recommend(self, method: str) -> bool:
        return not (self.budgeted and method == BASELINE)

    @property
    def caveat(self) -> str:
        liberties = self.about["protocol"].partition(";")[0]
        return "" if liberties == "held-out" else f"{liberties.capitalize()}."

    @property
    def remark(self) -> str:
        """What the protocol says beyond its liberties, the events, and what has no score."""
        rest = self.about["protocol"].partition("; ")[2]
        sentences = [rest and f"As in the criteria paper, {rest}."]
        for dataset in self.about["sources"]:
            if (event := self.event(dataset)) is not None:
                title = self.scale(self.metric(dataset)).title
                sentences.append(f"In {dataset}, the event for {title} is '{event}'.")
            sentences.append(self.on_unscored(dataset))
        return " ".join(filter(None, sentences))

    def of_dataset(self, table: str, dataset: str) -> pd.DataFrame:
        return self.tables[table][self.tables[table]["dataset"] == dataset]

    def metric(self, dataset: str) -> str:
        return self.of_dataset("summary", dataset)["metric"].iloc[0]

    def event(self, dataset: str) -> str | None:
        """The label that the data set's metric is about, if any."""
        source = self.about["sources"][dataset]
        event = event_for(self.metric(dataset), source["labels"], source["shares"])
        return None if event is None else source["labels"][event]

    def on_unscored(self, dataset: str) -> str:
        """Names the methods and baselines whose test predictions the scorer refused, if any."""
        summary = self.of_dataset("summary", dataset)
        refused = summary[summary["mean"].isna()]
        plain = self.of_dataset("baselines", dataset).groupby("baseline")["score"].count()
        names = [*(refused["method"] + " on " + refused["pool"]), *plain.index[plain == 0]]
        if not names:
            return ""
        scale = self.scale(self.metric(dataset))
        why = ", as when one is 0 or negative" * (scale.task == "regression")
        gains = f" Without {self.reference}, a pool has no comparison." * (
            self.reference in {*refused["method"]}
        )
        return (
            f"In {dataset}, {scale.title} cannot score some test predictions{why}. "
            f"So these have no mean and are not ranked: {', '.join(names)}.{gains}"
        )

    def level(self, dataset: str) -> float:
        """For gains over the reference on a user's table, whose verdict picks among all pools."""
        rivals = self.of_dataset("summary", dataset)["method"] != self.reference
        return statistics.LEVEL / max(1, rivals.sum())

    def member_names(self, dataset: str) -> list[str]:
        """Only members whose predictions the table holds have names."""
        return self.about["sources"][dataset].get("members", [])

    def scale(self, metric: str) -> Scale:
        return Scale(**self.about["metrics"][metric])

    @cached_property
    def repeats(self) -> dict[str, Repeats]:
        study, sources = self.about["study"], self.about["sources"]
        fresh = not (study["fixed_split"] or study["score_all_rows"])
        return {
            str(name): Repeats.of(own, bool(sources[name]["recipe"]["time"]), fresh)
            for name, own in self.tables["scores"].groupby("dataset")
        }

    @cached_property
    def comparisons(self) -> list[Comparison]:
        found = []
        for (metric, pool), every in self.tables["summary"].groupby(["metric", "pool"], sort=False):
            if (summary := _comparable(every, self.reference)).empty:
                continue
            scores = self.tables["scores"].merge(summary[["dataset", "pool", "method"]])
            dataset, *others = summary["dataset"].unique()
            level = statistics.LEVEL / max(1, summary["method"].nunique() - 1)
            if not others and self.about["sources"][dataset]["own"]:
                level = self.level(dataset)
            names, scale = (str(pool), str(metric)), self.scale(str(metric))
            found.append(
                Comparison(*names, scale, summary, scores, self.repeats, level, self.reference)
            )
        return found

    def of_paper(self, paper: str) -> list[Comparison]:
        """The comparisons that ran a paper's pool and metric on at least one of its data sets."""
        if self.about["study"]["paper"] != paper:
            return []
        known = set(published("desip_tables" if paper == "desip" else "lofstrom_table3")["dataset"])
        pools = ["networks"] if paper == "desip" else ["networks", "trees"]
        alike = [one for one in self.comparisons if one.metric in ("mse", "accuracy")]
        return [one for one in alike if one.pool in pools and known & set(one.datasets)]
