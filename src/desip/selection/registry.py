"""Every method by name. Code is named by import path, so a job loads only what it runs."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from desip.selection.criteria import COMBINED

_HERE = "desip.selection"
Source = Literal["desip", "criteria", "baseline", "ours", "user"]


@dataclass(frozen=True)
class Method:
    selector: str  # A subclass of `evidence.Selector`.
    source: Source
    settings: dict[str, Any] = field(default_factory=dict)
    dynamic: bool = False
    votes: bool = False  # Members cast one vote each, in place of their probabilities.
    learns: str | None = None  # A step that methods share. Its result is the setting `learnt`.

    def with_settings(self, **settings: Any) -> "Method":
        return replace(self, settings=self.settings | settings)


def pruning(ordering: str, source: Source, votes: bool = False) -> Method:
    return Method(f"{_HERE}.pruning:Pruning", source, {"ordering": ordering}, votes=votes)


def with_desip(static: dict[str, Method]) -> dict[str, Method]:
    """Each ordering on its own and under DESIP."""
    return static | {
        f"desip_{name}": replace(method, selector=f"{_HERE}.desip:DESIP", dynamic=True)
        for name, method in static.items()
    }


def _criterion(criterion: str, search: str) -> Method:
    return Method(
        f"{_HERE}.criteria.selector:ByCriterion",
        "baseline" if criterion == "validation" else "criteria",
        {"criterion": criterion, "search": search},
        votes=True,
        learns=f"{_HERE}.criteria.learning:learn_criteria" if criterion in COMBINED else None,
    )


def _competence(rule: str, votes: bool = False) -> Method:
    return Method(f"{_HERE}.competence:ByCompetence", "baseline", {"rule": rule}, True, votes)


def _shared(votes: bool) -> dict[str, Method]:
    return {
        "full": Method(f"{_HERE}.baselines:FullPool", "baseline", votes=votes),
        "adaptive": Method(f"{_HERE}.adaptive.selector:Adaptive", "ours", dynamic=True),
        "single_best": Method(f"{_HERE}.baselines:SingleBest", "baseline"),
        "greedy": Method(f"{_HERE}.baselines:GreedyWithReplacement", "baseline"),
        "stacking": Method(f"{_HERE}.baselines:Stacking", "baseline"),
    }


ORDERINGS = {
    "regression": {
        "oa": f"{_HERE}.orderings.greedy:ordered_aggregation",
        "re": f"{_HERE}.orderings.greedy:reduced_error",
        "rfe": f"{_HERE}.orderings.elimination:recursive_elimination",
        "ga": f"{_HERE}.orderings.genetic:genetic",
        "re_literal": f"{_HERE}.orderings.greedy:literal_reduced_error",
    },
    "classification": {
        "re": f"{_HERE}.orderings.voting:reduced_error",
        "complementariness": f"{_HERE}.orderings.voting:complementariness",
        "margin_distance": f"{_HERE}.orderings.voting:margin_distance",
    },
}

METHODS: dict[str, dict[str, Method]] = {
    "regression": {
        **_shared(votes=False),
        **with_desip(
            {name: pruning(path, "desip") for name, path in ORDERINGS["regression"].items()}
        ),
        **{rule: _competence(rule) for rule in ("ds", "dw", "dws")},
    },
    "classification": {
        **_shared(votes=True),
        **{
            f"rank_{c}": _criterion(c, "rank")
            for c in ("di", "ea", "ba", "kw", *COMBINED, "validation")
        },
        **{f"search_{c}": _criterion(c, "ga") for c in ("ea", *COMBINED)},
        **{
            name: pruning(path, "baseline", True)
            for name, path in ORDERINGS["classification"].items()
        },
        **{rule: _competence(rule, votes=True) for rule in ("knora_u", "knora_e", "ola")},
    },
}
