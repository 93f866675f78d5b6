"""A method as the registry and the config describe it, before any fitting."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from desip.core.metrics import Metric
from desip.selection.budget.limit import Budget
from desip.selection.evidence import Selector, StaticSelector

Origin = Literal["desip", "criteria", "baseline", "ours", "user"]


@dataclass(frozen=True)
class Method:
    selector: str | Selector  # The import path of a subclass, or an unfitted instance.
    origin: Origin = "user"
    settings: dict[str, Any] = field(default_factory=dict)
    tag: str | None = None  # The selector's name in saved models, if they hold the selector itself.
    dynamic: bool = False  # It reads a row's inputs.
    votes: bool = False  # Members cast one vote each, in place of their probabilities.
    votes_for_labels: bool = False  # They do so only while the metric reads labels.
    needs_validation: bool = False  # It compares the pool's training rows with held-out ones.
    learns: str | None = None  # A step that methods share. Its result is the setting `learnt`.
    reads_probabilities: bool = False  # It judges members by these, even if they then vote.
    ordered: bool = False  # Its settings hold an `ordering`, and may hold a `size`.
    in_batches: bool = False  # It can read outputs that are deferred.
    citation: str | None = None  # A key in references.bib, or a whole BibTeX entry.
    budget: Budget | None = None

    @classmethod
    def own(cls, selector: Selector) -> "Method":
        return cls(selector, dynamic=not isinstance(selector, StaticSelector))

    def under(self, metric: Metric | None) -> "Method":
        """The method as it is run, with `votes` only if its selector is to see nothing else."""
        if self.votes and self.reads_probabilities:
            return replace(self, votes=False).with_settings(votes=True)
        soft = self.votes_for_labels and metric is not None and metric.reads != "labels"
        return replace(self, votes=False) if soft else self

    def within(self, budget: Any, costs: Any = None) -> "Method":
        """What is None stays as it was."""
        if own := self.budget:
            budget = own.limit if budget is None else budget
            costs = own.costs if costs is None else costs
        return replace(self, budget=Budget.of(budget, costs))

    def with_settings(self, **settings: Any) -> "Method":
        return replace(self, settings=self.settings | settings)
