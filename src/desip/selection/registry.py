"""Every method by name. Code is named by import path, so a job loads only what it runs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from desip.core.targets import Task
from desip.selection.criteria import COMBINED
from desip.selection.method import Method, Origin

_HERE = "desip.selection"


def pruning(ordering: str | Callable, origin: Origin, citation: str | None = None) -> Method:
    """Users' orderings take one problem at a time."""
    settings = {"ordering": ordering} | ({"batched": False} if origin == "user" else {})
    return Method(
        f"{_HERE}.pruning:Pruning",
        origin,
        dict(settings),
        ordered=True,
        in_batches=True,
        citation=citation,
    )


def under_desip(static: Method) -> Method:
    selector = f"{_HERE}.desip:DESIP"
    return replace(
        static, selector=selector, tag="desip", dynamic=True, in_batches=False, citation="dias2014"
    )


def with_desip(static: dict[str, Method]) -> dict[str, Method]:
    """Each ordering on its own and under DESIP."""
    return static | {f"desip_{name}": under_desip(method) for name, method in static.items()}


def by_criterion(criterion: str, search: str) -> Method:
    return Method(
        f"{_HERE}.criteria.selector:ByCriterion",
        "baseline" if criterion == "validation" else "criteria",
        {"criterion": criterion, "search": search},
        votes=True,
        needs_validation=True,
        learns=f"{_HERE}.criteria.learning:learn_criteria" if criterion in COMBINED else None,
        citation="lofstrom",
    )


def citations_of(method: Method) -> list[str]:
    pruned = method.origin != "user" and method.settings.get("frienemy")
    return [one for one in (method.citation, pruned and "oliveira2017") if one]


def _baseline(selector: str, citation: str) -> Method:
    return Method(f"{_HERE}.baselines:{selector}", "baseline", citation=citation)


def _standard(selector: str, tag: str, citation: str, **settings: Any) -> Method:
    path = f"{_HERE}.competence.{selector}"
    return Method(path, "baseline", settings, tag, dynamic=True, in_batches=True, citation=citation)


def _rule(rule: str, citation: str, **settings: Any) -> Method:
    return _standard("selector:ByCompetence", "competence", citation, rule=rule, **settings)


def _deskit(rule: str) -> Method:
    return _rule(rule, "deskit", n_neighbors=10)


def _potential(rule: str, citation: str) -> Method:
    return _standard("potential:ByPotential", "potential", citation, rule=rule)


def _voting(methods: dict[str, Method], **flags: Any) -> dict[str, Method]:
    return {name: replace(method, votes=True, **flags) for name, method in methods.items()}


def _shared(votes: bool) -> dict[str, Method]:
    adaptive = f"{_HERE}.adaptive.selector:Adaptive"
    return {
        "full": replace(_baseline("FullPool", "breiman1996"), votes=votes, votes_for_labels=votes),
        "adaptive": Method(adaptive, "ours", dynamic=True, in_batches=True, citation="desip"),
        "single_best": _baseline("SingleBest", "britto2014"),
        "greedy": _baseline("GreedyWithReplacement", "caruana2004"),
        "stacking": _baseline("Stacking", "wolpert1992"),
    }


ORDERINGS: dict[Task, dict[str, str]] = {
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

_SOURCES = {"oa": "hernandez2011", "rfe": "windeatt2008", "ga": "zhou2002"}

_BY_LABELS = {
    "knora_u": _rule("knora_u", "ko2008"),
    "knora_e": _rule("knora_e", "ko2008"),
    "ola": _rule("ola", "woods1997"),
    "lca": _rule("lca", "woods1997"),
    "mla": _rule("mla", "smits2002"),
    "mcb": _rule("mcb", "giacinto2001"),
    "rank": _rule("rank", "sabourin1993"),
    "des_p": _rule("des_p", "woloszynski2012"),
    "des_mi": _rule("des_mi", "garcia2018"),
    "des_knn": _rule("des_knn", "soares2006"),
    "des_clustering": _standard("clusters:ByCluster", "clusters", "soares2006"),
}
_BY_PROBABILITIES = {
    "a_priori": _rule("a_priori", "giacinto1999"),
    "a_posteriori": _rule("a_posteriori", "giacinto1999"),
    "knop": _rule("knora_u", "cavalin2013", distance="outputs"),
    "meta_des": _standard("meta:MetaDES", "meta-des", "cruz2015"),
    "des_kl": _potential("des_kl", "woloszynski2012"),
    "rrc": _potential("rrc", "woloszynski2011"),
    "minimum_difference": _potential("minimum_difference", "antosik2011"),
    "exponential": _potential("exponential", "woloszynski2009"),
    "logarithmic": _potential("logarithmic", "woloszynski2009"),
}

METHODS: dict[Task, dict[str, Method]] = {
    "regression": {
        **_shared(votes=False),
        **with_desip(
            {
                name: pruning(path, "desip", _SOURCES.get(name, "dias2014"))
                for name, path in ORDERINGS["regression"].items()
            }
        ),
        **{rule: _rule(rule, "rooney2004") for rule in ("ds", "dw", "dws")},
        **{rule: _deskit(rule) for rule in ("dews_u", "dews_i", "dews_t", "dews_v", "dews_iv")},
        **{rule: _deskit(rule) for rule in ("lwse_u", "lwse_i")},
        "ola": _deskit("least_error"),
    },
    "classification": {
        **_shared(votes=True),
        **{
            f"rank_{criterion}": by_criterion(criterion, "rank")
            for criterion in ("di", "ea", "ba", "kw", *COMBINED, "validation")
        },
        **{f"search_{criterion}": by_criterion(criterion, "ga") for criterion in ("ea", *COMBINED)},
        **with_desip(
            {
                name: pruning(path, "baseline", "martinez2009")
                for name, path in ORDERINGS["classification"].items()
            }
        ),
        **_voting(_BY_LABELS),
        **_voting(_BY_PROBABILITIES, reads_probabilities=True),
    },
}
