"""NetworkBagRegressor.fit against scikit-learn's bagged L-BFGS networks, on one core.

Both sides get standardised inputs and a standardised target, on the same 70/30 splits.
"""

from functools import partial

import numpy as np
import pandas as pd

from common import downloadable, geometric_mean, load, parser, parts, show, sklearn_networks, timed
from desip import NetworkBagRegressor

FIRST_SEED = 1000  # The trainer's constants were chosen on other splits.

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--splits", type=int, default=10, help="a fifth as many above 2,000 rows")
    given = options.parse_args()
    NetworkBagRegressor().fit(np.eye(9), np.arange(9.0))  # Load the compiled code.
    rows = []
    for name in downloadable("regression"):
        table = load(name, given.mirror)
        splits = given.splits if len(table["targets"]) <= 2000 else max(1, given.splits // 5)
        for seed in range(FIRST_SEED, FIRST_SEED + splits):
            train, (X, y) = parts(table, [0.7, 0.3], seed)
            row = {"dataset": name}
            for side, model in (
                ("desip", NetworkBagRegressor(random_state=seed)),
                ("sklearn", sklearn_networks(seed)),
            ):
                _, row[f"{side} s"] = timed(partial(model.fit, *train))
                row[f"{side} MSE"] = np.mean((model.predict(X) - y) ** 2)
            rows.append(row)
    means = pd.DataFrame(rows).groupby("dataset", sort=False).mean()
    table = means[["desip s", "sklearn s"]].assign(
        speedup=means["sklearn s"] / means["desip s"],
        mse_ratio=means["desip MSE"] / means["sklearn MSE"],
    )
    paper = 100 * table["sklearn s"][:11].sum()
    table.loc["geometric mean"] = geometric_mean(table)
    show(table)
    print(
        f"scikit-learn would need {paper:.0f} CPU-seconds for the 1,100 pools of the desip study."
    )
