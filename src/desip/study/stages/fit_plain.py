from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge

from desip.core.arrays import Arrays
from desip.data.encoding import mean_and_spread
from desip.data.splits import sampling_of
from desip.study.stages.records import repeats_of, write_repeats


def _inputs(split: Arrays, side: str) -> np.ndarray:
    """Beside given members, a plain model is a stack: it reads their outputs too."""
    if "given" not in split:
        return split[f"{side}inputs"]
    known, own = (one.reshape(len(one), -1) for one in (split["given"], split[f"{side}given"]))
    mean, spread = mean_and_spread(known)
    return np.hstack([split[f"{side}inputs"], (own - mean) / spread])


def _predictions(split: Arrays) -> Arrays:
    inputs, targets, test = _inputs(split, ""), split["targets"], _inputs(split, "test_")
    weights, n_classes = sampling_of(split).emphasis(len(targets)), len(split["classes"])
    # Early stopping would hold rows out without regard to groups or time.
    boosting = {"early_stopping": False, "random_state": int(split["seed"])}
    if n_classes:
        models = LogisticRegression(max_iter=1000), HistGradientBoostingClassifier(**boosting)
    else:
        models = Ridge(), HistGradientBoostingRegressor(**boosting)

    def predicted(model: Any) -> np.ndarray:
        if not n_classes:
            return model.fit(inputs, targets, weights).predict(test)
        found, seen = np.zeros((len(test), n_classes)), np.unique(targets)
        found[:, seen] = (
            model.fit(inputs, targets, weights).predict_proba(test) if len(seen) > 1 else 1
        )
        return found

    return {
        "names": np.array(["plain linear", "plain boosted"]),
        "predictions": np.stack([predicted(model) for model in models], axis=1),
    }


def run(training: Path, plain: Path) -> None:
    write_repeats(plain, starmap(_predictions, repeats_of(training)))
