from functools import partial
from pathlib import Path

import numpy as np

from desip.core.arrays import Arrays
from desip.core.errors import InputError
from desip.core.metrics import Metric
from desip.data.splits import sampling_of
from desip.ensemble import cast
from desip.selection.oracle import BOUND, oracle_predictions
from desip.selection.sizes import curve
from desip.study.scoring import for_all, is_loss, no_skill, reported
from desip.study.stages.records import evidence_of, repeats_of, write_repeats

_ROUNDING = 1e-9


def _curves(
    metric: Metric, split: Arrays, answers: Arrays, pool: Arrays, choices: list[Arrays]
) -> np.ndarray:
    """Methods x (training rows, test rows) x sizes."""
    evidence = evidence_of(split, pool)
    seen, own = evidence.ranked, evidence.pool_weights
    on_seen = partial(metric.values, targets=seen.targets, weights=seen.sampling.weights)
    on_test = partial(
        metric.values, targets=answers["targets"], weights=sampling_of(answers).weights
    )
    curves = np.full((len(choices), 2, pool["test"].shape[1]), np.nan)
    for found, choice in zip(curves, choices, strict=True):
        if "orders" in choice:
            votes = bool(choice["votes"])
            tilt = choice.get("tilt", 1)  # Every size is scored at the method's own threshold.
            seen_outputs, test = (cast(one, votes) * tilt for one in (seen.outputs, pool["test"]))
            found[0] = curve(seen_outputs, choice["training_orders"], on_seen, own)
            found[1] = curve(test, choice["orders"], on_test, own)
    return curves


def _baselines(
    metrics: list[Metric], split: Arrays, answers: Arrays, plain: Arrays, bound: Arrays
) -> Arrays:
    targets, weights = answers["targets"], sampling_of(answers).weights
    constant = no_skill(
        metrics[0], split["targets"], sampling_of(split).weights, len(split["classes"])
    )
    predictions = {"no skill": for_all(constant, targets)}
    if plain:
        predictions |= dict(zip(plain["names"], plain["predictions"].swapaxes(0, 1), strict=True))
    predictions |= bound
    values = [
        [metric.values(one[:, None], targets, weights)[0] for metric in metrics]
        for one in predictions.values()
    ]
    timed = {"plain_seconds": plain["seconds"]} if plain else {}
    return {"baselines": np.array([*predictions]), "baseline_values": np.array(values), **timed}


def _scored(
    scoring: str,
    oracle: bool,
    split: Arrays,
    answers: Arrays,
    pool: Arrays,
    plain: Arrays,
    choices: list[Arrays],
) -> Arrays:
    """An array whose name starts with `each_` has an entry for each name in `methods`."""
    metrics = reported(scoring, split["classes"])
    targets, weights = answers["targets"], sampling_of(answers).weights
    predictions = np.stack([choice["predictions"] for choice in choices], axis=1)
    values = np.array([one.values(predictions, targets, weights) for one in metrics]).T
    if is_loss(metrics[0]) and (values[:, 0] < -_ROUNDING).any():
        raise InputError(f"The scoring '{scoring}' rates some predictions above perfect ones.")
    bound = {BOUND: oracle_predictions(pool["test"], targets, metrics[0])} if oracle else {}
    return {
        "repeat": answers["repeat"],
        "methods": np.stack([choice["method"] for choice in choices]),
        "metrics": np.array([metric.name for metric in metrics]),
        "is_loss": np.array(is_loss(metrics[0])),
        "each_values": values,
        "each_predictions": predictions.swapaxes(0, 1),
        "each_usage": np.stack([choice["usage"] for choice in choices]),
        "each_weights": np.stack([choice["weights"] for choice in choices]),
        "each_kept": np.stack([choice["kept"] for choice in choices]),
        "each_milliseconds": np.stack([choice["milliseconds"] for choice in choices]),
        "each_curves": _curves(metrics[0], split, answers, pool, choices),
        "each_seconds": np.stack([choice["seconds"] for choice in choices]),
        "training_rows": np.array(len(split["targets"])),
        "test_rows": np.array(len(targets)),
        "split_seconds": split["seconds"],
        "train_seconds": pool["seconds"],
        "rows": answers["rows"],
        "targets": targets,
        "weights": answers.get("weights", np.ones(len(targets))),
        **_baselines(metrics, split, answers, plain, bound),
    }


def run(
    training: Path,
    answers: Path,
    outputs: Path,
    choices: list[Path],
    learnt: list[Path],
    plain: list[Path],
    scoring: str,
    oracle: bool,
    dataset: str,
    pool: str,
    scores: Path,
) -> None:
    """Only a user's own table has a `plain` file."""

    def one(split: Arrays, truth: Arrays, trained: Arrays, *made: Arrays) -> Arrays:
        chosen, rest = list(made[: len(choices)]), list(made[len(choices) :])
        record = _scored(
            scoring, oracle, split, truth, trained, rest.pop() if plain else {}, chosen
        )
        for shared in rest:
            record |= {f"learnt_{name}": value for name, value in shared.items()}
        return record | {"dataset": np.array(dataset), "pool": np.array(pool)}

    files = training, answers, outputs, *choices, *learnt, *plain
    write_repeats(scores, (one(*records) for records in repeats_of(*files)))
