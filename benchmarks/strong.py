"""Test loss over the best single member's, on out-of-fold predictions of strong models."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory

import stacks
import strong_pools
import tables
from common import geometric_mean, parser, show, timed
from desip import AdaptiveClassifier, AdaptiveRegressor, Precomputed
from desip.core.metrics import METRICS

# The catalogue's data sets of at least 800 rows, less `tictactoe`, where members make no mistake.
CATALOGUE = {
    "design": ["concrete", "abalone", "kin8nm", "bank8fm", "cal_housing",
               "cmc", "hypo", "sick", "spambase", "waveform"],
    "set aside": ["wine_quality_red", "puma8nh", "german", "image", "led7", "vehicle"],
}  # fmt: skip
PUBLISHED = ["adult", "bandgap", "arxiv", "electricity", "m3"]
PEERS = {
    "best single": stacks.single_best,
    "greedy": stacks.greedy,
    "linear stack": stacks.linear_stack,
    "two layers": stacks.two_layers,
}


def names(part):
    """Every third table had no part in the design."""
    listed = [*enumerate(tables.TABLES), *enumerate(PUBLISHED)]
    return [name for k, name in listed if (k % 3 == 2) == (part == "set aside")] + CATALOGUE[part]


def adaptive(known, new, metric, budget=None):
    n_inputs, (n_members, *classes) = known.inputs.shape[1], known.outputs.shape[1:]
    columns = n_inputs + np.arange(known.outputs[0].size).reshape(n_members, -1)
    X, X_test = (
        np.hstack([one.inputs, one.outputs.reshape(len(one.inputs), -1)]) for one in (known, new)
    )
    make = AdaptiveClassifier if classes else AdaptiveRegressor
    pool = Precomputed({f"m{k}": own.tolist() for k, own in enumerate(columns)})
    model = make(pool, scoring=metric.name, budget=budget, random_state=0)
    model.fit(X, known.targets, groups=known.groups, time=known.time)
    return model.predict_proba(X_test) if classes else model.predict(X_test)


OURS = {"adaptive": adaptive, "adaptive, budget=3": partial(adaptive, budget=3)}


def measured(method, known, new, scoring):
    metric = METRICS[scoring]
    predictions, seconds = timed(lambda: method(known, new, metric))
    return metric.losses(predictions[:, None], new.targets)[0], seconds


def scorings(known):
    if known.outputs.ndim == 2:
        return ["neg_mean_squared_error", "neg_mean_absolute_error"]
    return ["accuracy"] if np.isin(known.outputs, (0, 1)).all() else ["neg_log_loss", "roc_auc"]


def run(given):
    memory = Memory(given.cache, verbose=0)
    for part, name in [(one, name) for one in given.part for name in names(one)]:
        if name not in PUBLISHED:
            sides = memory.cache(strong_pools.built)(name, given.mirror, 0)
        elif given.predictions:
            sides = strong_pools.published(given.predictions / f"{name}.parquet", 0)
        else:
            continue
        adaptive(
            *(side[:: 1 + len(side.targets) // 1000] for side in sides),
            METRICS[scorings(sides[0])[0]],
        )  # Compiles.
        for scoring in scorings(sides[0]):
            found = {
                key: memory.cache(measured)(peer, *sides, scoring) for key, peer in PEERS.items()
            }
            found |= {key: measured(own, *sides, scoring) for key, own in OURS.items()}
            for method, (loss, seconds) in found.items():
                yield (
                    part,
                    METRICS[scoring].name,
                    name,
                    method,
                    loss / found["best single"][0],
                    seconds,
                )


def summary(ratios, seconds):
    table = ratios.groupby("metric", sort=False).agg(geometric_mean).T
    table["all"], table["median"] = geometric_mean(table.T), ratios.median()
    table["gain over greedy's"] = (1 - table["all"]) / (1 - table["all"]["greedy"])
    table["over greedy"] = ratios.div(ratios["greedy"], axis=0).agg(geometric_mean)
    table["worst over greedy"] = ratios.div(ratios["greedy"], axis=0).max()
    return table.assign(seconds=seconds.mean()).drop(index="best single")


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--predictions", type=Path, help="the folder of the published files")
    options.add_argument("--part", nargs="+", choices=CATALOGUE, default=list(CATALOGUE))
    options.add_argument("--cache", help="a folder that keeps the pools and the peers' results")
    keys = ["part", "metric", "table", "method"]
    found = pd.DataFrame(run(options.parse_args()), columns=[*keys, "ratio", "seconds"])
    found = found.set_index(keys).unstack(sort=False)
    show(found["ratio"].drop(columns="best single"))
    found = found.drop(index="accuracy", level="metric", errors="ignore")
    for part, own in [*found.groupby("part"), ("all", found)]:
        print(f"{part}, {len(own)} cases\n")
        show(summary(own["ratio"], own["seconds"]))
