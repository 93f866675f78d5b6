"""The members by name. Their settings were chosen on the design tables of benchmarks/automl.py."""

from desip.core.trees.grower import Shape
from desip.pools.mixed.boosting import Boosting, Forest
from desip.pools.mixed.lesson import Learner
from desip.pools.mixed.linear import Linear
from desip.pools.mixed.networks import Network, SmallNetworks

_SHARED: dict[str, Learner] = {
    "boosted trees": Boosting(Shape(depth=5, cuts=64, columns=1, rows=0.8), rate=0.05),
    "boosted symmetric trees": Boosting(Shape(6, 48, columns=1, rows=0.9, symmetric=True), 0.05),
    "boosted deep trees": Boosting(Shape(depth=8, cuts=8, columns=0.5, fewest=10), rate=0.04),
    "boosted shallow trees": Boosting(Shape(depth=3, cuts=32, columns=0.5), rate=0.1),
    "forest": Forest(Shape(depth=14, cuts=4, columns=0.7, rows=0.9), n_trees=16),
    "linear": Linear(),
    "deep network": Network(hidden=(64, 64, 64), sparsity=0.1),
}
FOR_AMOUNTS = _SHARED | {"small networks": SmallNetworks(n_networks=2, hidden=8)}
FOR_CLASSES = _SHARED | {"wide network": Network(hidden=(128,), sparsity=0.3)}
EFFORTS = {"forest": 0.2, "linear": 0.1}  # For the progress bar. The others take about 1 each.
