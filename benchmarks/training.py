"""NetworkBagRegressor.fit against scikit-learn's bagged L-BFGS networks, on one core.

Both sides get standardised inputs and a standardised target, on the same 70/30 splits. `--wide`
takes tables of many inputs, and also compares conjugate gradients with exact steps.
"""

from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.datasets import make_regression
from sklearn.preprocessing import scale

from common import downloadable, geometric_mean, load, parser, parts, show, sklearn_networks, timed
from desip import NetworkBagRegressor
from desip.pools.levenberg import training as levenberg
from speed.measure import generated

FIRST_SEED = 1000  # The trainer's constants were chosen on other splits.
TEST_ROWS = 10_000


def measured(side, model, train, test):
    _, seconds = timed(partial(model.fit, *train))
    return {f"{side} s": seconds, f"{side} MSE": np.mean((model.predict(test[0]) - test[1]) ** 2)}


def compared(name, seed, *split):
    ours = measured("desip", NetworkBagRegressor(random_state=seed), *split)
    return {"dataset": name, **ours, **measured("sklearn", sklearn_networks(seed), *split)}


def summary(rows):
    means = pd.DataFrame(rows).groupby("dataset", sort=False).mean()
    table = means[["desip s", "sklearn s"]].assign(
        speedup=means["sklearn s"] / means["desip s"],
        mse_ratio=means["desip MSE"] / means["sklearn MSE"],
    )
    if "exact MSE" in means:
        table["mse_over_exact"] = means["desip MSE"] / means["exact MSE"]
    table.loc["geometric mean"] = geometric_mean(table)
    return table


def catalogue(mirror, most_splits):
    for name in downloadable("regression"):
        table = load(name, mirror)
        splits = most_splits if len(table["targets"]) <= 2000 else max(1, most_splits // 5)
        for seed in range(FIRST_SEED, FIRST_SEED + splits):
            yield compared(name, seed, *parts(table, [0.7, 0.3], seed))


def wide_splits(mirror):
    def cut(X, y):
        X = scale(X)
        return (X[:-TEST_ROWS], y[:-TEST_ROWS]), (X[-TEST_ROWS:], y[-TEST_ROWS:])

    for rows, inputs in (20_000, 50), (2000, 200), (3000, 80):
        yield f"Friedman, {rows} x {inputs}", cut(*generated(rows + TEST_ROWS, inputs, FIRST_SEED))
    X, y = make_regression(2000 + TEST_ROWS, 100, effective_rank=10, random_state=FIRST_SEED)
    noise = np.random.default_rng(FIRST_SEED).normal(0, 0.2, len(y))
    yield "correlated, 2000 x 100", cut(X, np.sin(2 * scale(y)) + noise)
    for name in "german", "crx", "spambase":  # Two classes, as amounts of 0 and 1.
        yield name, parts(load(name, mirror), [0.7, 0.3], FIRST_SEED)


def wide(mirror):
    for name, split in wide_splits(mirror):
        with patch.multiple(levenberg, LARGEST_GRAM=np.inf, WIDEST_GRAM=np.inf):
            exact = measured("exact", NetworkBagRegressor(random_state=FIRST_SEED), *split)
        yield compared(name, FIRST_SEED, *split) | exact


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--splits", type=int, default=10, help="a fifth as many above 2,000 rows")
    options.add_argument("--wide", action="store_true")
    given = options.parse_args()
    for shape in (9, 9), (100, 9), (1000, 50):  # Load the compiled code.
        NetworkBagRegressor(1).fit(*generated(*shape, 0))
    if given.wide:
        show(summary(wide(given.mirror)))
    else:
        show(table := summary(catalogue(given.mirror, given.splits)))
        paper = 100 * table["sklearn s"][:11].sum()
        print(f"scikit-learn would need {paper:.0f} CPU-seconds for the study's 1,100 pools.")
