"""Turn the scored repeats of one data set and pool into tidy tables."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from desip.core.arrays import Arrays
from desip.core.errors import InputError
from desip.report.diagnostics import Diagnostics
from desip.selection.criteria import COMBINED, MEASURES

_STACKED = (
    "each_values",
    "each_usage",
    "each_weights",
    "each_kept",
    "each_curves",
    "baseline_values",
    "training_rows",
    "test_rows",
)
_FRONT_COLUMNS = ["repeat", "correlation", "top_accuracy", *MEASURES, *COMBINED]


def _grid(values: dict[str, np.ndarray], **axes: Iterable) -> pd.DataFrame:
    index = pd.MultiIndex.from_product([list(axis) for axis in axes.values()], names=list(axes))
    return pd.DataFrame(
        {name: array.ravel() for name, array in values.items()}, index
    ).reset_index()


def _spread(values: np.ndarray) -> np.ndarray:
    return values.std(axis=0, ddof=1) if len(values) > 1 else np.full(values.shape[1:], np.nan)


class _BiasAndVariance:
    """Per test row, over the repeats that tested it. The squared bias includes the noise."""

    def __init__(self, methods: int) -> None:
        self.moments, self.weights = np.zeros((0, 3, methods)), np.zeros(0)

    def add(self, rows: np.ndarray, errors: np.ndarray, weights: np.ndarray) -> None:
        if (more := rows.max() + 1 - len(self.moments)) > 0:
            self.moments = np.pad(self.moments, [(0, more), (0, 0), (0, 0)])
            self.weights = np.pad(self.weights, (0, more))
        self.weights[rows] = weights
        self.moments[rows] += np.stack([np.ones_like(errors), errors, errors**2], axis=1)

    def columns(self) -> dict[str, np.ndarray | float]:
        again = self.moments[:, 0, 0] > 1
        (count, total, squares), weights = self.moments[again].swapaxes(0, 1), self.weights[again]
        if not len(count):
            return {"squared_bias": np.nan, "variance": np.nan}
        variance = np.average((squares - total**2 / count) / (count - 1), 0, weights)
        return {
            "squared_bias": np.average(squares / count, 0, weights) - variance,
            "variance": variance,
        }


def _front(record: Arrays, repeat: int) -> pd.DataFrame:
    """Weights are given per standard deviation of each measure, and their sizes sum to 1."""
    weights = record["learnt_weights"] * record["learnt_spread"]
    weights /= np.maximum(np.abs(weights).sum(axis=1, keepdims=True), 1e-300)
    chosen = [np.arange(len(weights)) == record[f"learnt_{point}"] for point in COMBINED]
    columns = [repeat, *record["learnt_front"].T, *weights.T, *chosen]
    return pd.DataFrame(dict(zip(_FRONT_COLUMNS, columns, strict=True)))


def _by_name(records: Sequence[Arrays], methods: list[str]) -> Arrays:
    """Merge a repeat's records, one for each trained pool, in the order of `methods`."""
    names = [name for record in records for name in record["methods"].tolist()]
    order = [names.index(method) for method in methods]
    # The first method's record has the last word, as it alone may hold the oracle's bound.
    in_turn = sorted(records, key=lambda record: methods[0] in record["methods"])
    merged = {key: value for record in in_turn for key, value in record.items()}
    for key in (key for key in merged if key.startswith("each_")):
        merged[key] = np.concatenate([record[key] for record in records])[order]
    for key in ("train_seconds", "seconds"):
        merged[key] = np.sum([record[key] for record in records])
    return merged


def _timings(stacked: Arrays, methods: list[str]) -> pd.DataFrame:
    seconds = {
        ("evaluate", ""): stacked["seconds"],
        ("split", ""): stacked["split_seconds"],
        ("train", ""): stacked["train_seconds"],
        **{
            ("select", name): own
            for name, own in zip(methods, stacked["each_seconds"].T, strict=True)
        },
        **({("learn", ""): stacked["learnt_seconds"]} if "learnt_seconds" in stacked else {}),
        **({("fit_plain", ""): stacked["plain_seconds"]} if "plain_seconds" in stacked else {}),
    }
    cells = [(*step, own.sum(), np.median(own)) for step, own in seconds.items()]
    table = pd.DataFrame(cells, columns=["stage", "method", "total", "median"])
    predicting = dict(zip(methods, stacked["each_milliseconds"].mean(axis=0), strict=True))
    return table.assign(milliseconds=table["method"].map(predicting))


def _defined(values: np.ndarray) -> np.ndarray:
    """Which of repeats x methods have a value. AUC has none if the test rows hold one class."""
    return ~np.isnan(values).all(axis=1)


def _mean(values: np.ndarray) -> np.ndarray | float:
    defined = _defined(values)
    return values[defined].mean(axis=0) if defined.any() else np.nan


def gather(
    repeats: Iterable[Sequence[Arrays]], methods: list[str], size_from_test: bool
) -> dict[str, pd.DataFrame]:
    kept: dict[str, list] = defaultdict(list)
    decomposition, diagnostics, fronts = _BiasAndVariance(len(methods)), Diagnostics(methods), []
    for repeat, records in enumerate(repeats):
        record = _by_name(records, methods)
        if "plain_seconds" in record:  # It is a user's own table.
            diagnostics.add(record)
        if record["each_predictions"].ndim == 2:
            errors = record["each_predictions"] - record["targets"]
            decomposition.add(record["rows"], errors.T, record["weights"])
        if "learnt_front" in record:
            fronts.append(_front(record, repeat))
        for key in record:
            if key in _STACKED or key.endswith("seconds"):
                kept[key].append(record[key])
    stacked = {key: np.array(values) for key, values in kept.items()}
    metric, *others = record["metrics"].tolist()
    scores, *further = np.moveaxis(stacked["each_values"], 2, 0)
    if not (scored := _defined(scores)).any():
        raise InputError(f"No repeat's test rows have a value of {metric}. Choose another scoring.")
    usage, curves = stacked["each_usage"], stacked["each_curves"][scored]
    sizes, members, stored = usage.sum(axis=2), usage.shape[2], stacked["each_kept"]

    if size_from_test:
        for method in np.flatnonzero(~np.isnan(curves[0, :, 1, 0])):
            test = curves[:, method, 1]
            best = (test.mean(axis=0) * (1 if record["is_loss"] else -1)).argmin()
            if np.array_equal(stored[:, method], sizes[:, method]):  # It is static.
                stored[:, method] = best + 1
            scores[scored, method], sizes[:, method] = test[:, best], best + 1
            for values in further:  # They were measured at another size.
                values[:, method] = np.nan
    # What a scorer refused has no value, and a mean of the other repeats would flatter it.
    scores, curves = (np.where(np.isinf(one), np.nan, one) for one in (scores, curves))
    plain = stacked["baseline_values"]
    plain = np.where(np.isinf(plain).any(axis=0), np.nan, plain)
    summary = {
        "method": methods,
        "metric": metric,
        "mean": scores[scored].mean(axis=0),
        "std": _spread(scores[scored]),
        "size": sizes.mean(axis=0),
        "repeats": np.isfinite(scores).sum(axis=0),
        "members": members,
        "test_ratio": np.mean(stacked["test_rows"] / stacked["training_rows"]),
        **decomposition.columns(),
        **dict(zip(others, map(_mean, further), strict=True)),
        "kept": stored.mean(axis=0),
    }
    each = {"score": scores, "size": sizes, **dict(zip(others, further, strict=True))}
    each |= {key: stacked[key].repeat(len(methods)) for key in ("training_rows", "test_rows")}
    baselines = zip(["score", *others], np.moveaxis(plain, 2, 0), strict=True)
    by_size = {"mean": curves.mean(axis=0), "std": _spread(curves)}
    by_member = {"share": usage.mean(axis=0), "weight": stacked["each_weights"].mean(axis=0)}
    return {
        "summary": pd.DataFrame(summary),
        "scores": _grid(each, repeat=range(len(scores)), method=methods),
        "baselines": _grid(
            dict(baselines), repeat=range(len(scores)), baseline=record["baselines"].tolist()
        ),
        "curves": _grid(
            by_size, method=methods, rows=["training", "test"], size=range(1, members + 1)
        ).dropna(subset="mean"),
        "usage": _grid(by_member, method=methods, member=range(members)),
        "fronts": pd.concat(fronts) if fronts else pd.DataFrame(columns=_FRONT_COLUMNS),
        "timings": _timings(stacked, methods),
        **diagnostics.tables(),
    }
