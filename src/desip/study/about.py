"""What provenance.json says of a study before it has run."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from desip.selection import oracle
from desip.selection.citations import bibliography
from desip.selection.registry import citations_of
from desip.study.config import Study
from desip.study.part import Part
from desip.study.scoring import is_loss, reported


def _citations(study: Study, parts: Sequence[Part]) -> dict[str, list[str]]:
    """By method. One name can have a source for each task."""
    found: dict[str, dict[str, None]] = {}
    for part in parts:
        for name, method in part.methods.items():
            found.setdefault(name, {}).update(dict.fromkeys(citations_of(method)))
    if oracle.ORACLE in (study.methods or []):
        found[oracle.BOUND] = {oracle.CITATION: None}
    bibliography(one for own in found.values() for one in own)  # It refuses a clash of keys.
    return {method: [*own] for method, own in found.items()}


def about(name: str, study: Study, parts: Sequence[Part]) -> dict[str, Any]:
    methods = {one: method for part in parts for one, method in part.methods.items()}
    sources = {part.dataset: part.source for part in parts}
    classifies = any(source.n_classes for source in sources.values())
    return {
        "name": name,
        "protocol": study.protocol(classifies),
        "study": study.model_dump(exclude={"block_size", "pinned"})
        | {"tie_copies": study.ties_copies},
        "metrics": {
            metric.name: {
                "title": metric.title,
                "task": source.task,
                "is_loss": is_loss(metric),
                "own_unit": metric.best not in (0, 1),
            }
            for source in sources.values()
            for metric in reported(study.scoring, source.classes)
        },
        "methods": {
            one: {"origin": method.origin, "settings": method.settings}
            | ({"budget": asdict(method.budget)} if method.budget else {})
            for one, method in methods.items()
        },
        "citations": _citations(study, parts),
        "pools": {f"{part.pool} for {part.source.task}": part.members.settings for part in parts},
        "sources": {
            dataset: {
                "credit": one.credit,
                "sha256": one.sha256,
                "recipe": asdict(one.recipe),
                "own": one.own,
            }
            for dataset, one in sources.items()
        },
    }
