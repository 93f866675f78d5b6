from dataclasses import replace
from pathlib import Path

import numpy as np

from desip.core.arrays import Arrays
from desip.ensemble import cast, fit_selector
from desip.pools.costs import milliseconds, timed_rows
from desip.selection.budget.limit import Budget
from desip.selection.evidence import Chooser
from desip.selection.method import Method
from desip.selection.shapes import check_choice
from desip.study.scoring import selected_for
from desip.study.stages.records import evidence_of, repeats_of, write_repeats


def _costs(budget: Budget, pool: Arrays) -> np.ndarray:
    if budget.measured:
        return pool[budget.measured]
    return budget.stated([*map(str, pool.get("names", range(pool["test"].shape[1])))])


def _own_time(chooser: Chooser, inputs: np.ndarray, outputs: np.ndarray) -> float:
    """To choose among the members' outputs and combine them."""
    used, inputs, outputs = chooser.used(outputs.shape[1]), *map(timed_rows, (inputs, outputs))
    called = outputs[:, used]

    def predict() -> None:
        choice = chooser.choose(inputs, outputs)
        replace(choice, weights=choice.weights[:, used]).combine(called)

    return milliseconds(predict, warm=True)


def run(
    training: Path,
    outputs: Path,
    learnt: list[Path],
    name: str,
    selector: str,
    settings: dict,
    votes: bool,
    budget: dict,
    scoring: str,
    choices: Path,
) -> None:
    method = Method(selector, settings=settings, votes=votes)
    method, timed = replace(method, budget=Budget(**budget) if budget else None), list[float]()

    def one(split: Arrays, pool: Arrays, shared: Arrays | None = None) -> Arrays:
        metric = selected_for(scoring, split["classes"])
        evidence, test = evidence_of(split, pool, metric), cast(pool["test"], votes)
        informed = method.with_settings(learnt=shared) if shared else method
        costs = method.budget and _costs(method.budget, pool)
        fitted = fit_selector(informed, evidence, int(split["seed"]), costs=costs)
        if outside := not selector.startswith("desip."):
            test.flags.writeable = False  # These are what the choice is applied to.
        choice = fitted.choose(split["test_inputs"], test)
        if outside:
            check_choice(choice, test.shape)
        record = {
            "method": np.array(name),
            "votes": np.array(votes),
            "predictions": choice.combine(test),
            "usage": np.mean(choice.weights != 0, axis=0),
            "weights": np.mean(choice.weights, axis=0),
            "kept": fitted.used(evidence.n_members).sum(),
        }
        if choice.tilt is not None:
            record["tilt"] = choice.tilt
        if choice.orders is not None and not budget:  # A curve would go beyond it.
            # Under DESIP, the training rows' orders are the archive.
            seen = fitted.choose(evidence.ranked.inputs, cast(evidence.ranked.outputs, votes))
            record |= {"orders": choice.orders, "training_orders": np.asarray(seen.orders)}
        if not timed:  # Once for a block.
            timed.append(_own_time(fitted, split["test_inputs"], test))
        called = record["usage"] if fitted.consulted is None else fitted.consulted
        members = np.sum(called * pool.get("added_time", 0)) + pool.get("shared_time", 0)
        return record | {"milliseconds": timed[0] + members}

    write_repeats(choices, (one(*records) for records in repeats_of(training, outputs, *learnt)))
