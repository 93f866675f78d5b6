"""Every kind of pool by name. The sizes of networks and trees are the papers'."""

from desip.core.targets import Task
from desip.pools.limits import BOOTSTRAP_SHARE, Leaves
from desip.pools.pool import Pool

_HERE = "desip.pools"
_FULL_GROWN = Leaves(BOOTSTRAP_SHARE)

_MIXED = Pool(
    f"{_HERE}.mixed.training:train_mixed",
    {"absolute": False},
    n_members=8,
    tags={
        "frame values": "desip.data.frames:FrameValues",
        "viewer": f"{_HERE}.mixed.members:Viewer",
        "bagged": f"{_HERE}.mixed.members:Bagged",
        "link": f"{_HERE}.mixed.link:Link",
        "features": f"{_HERE}.mixed.features:Features",
        "binned trees": f"{_HERE}.mixed.boosting:Grown",
        "rectified network": f"{_HERE}.mixed.networks:Rectified",
        "small bag": f"{_HERE}.mixed.networks:SmallBag",
        "plane": f"{_HERE}.mixed.linear:Plane",
    },
    native=True,
)

POOLS: dict[Task, dict[str, Pool]] = {
    "regression": {
        "networks": Pool(
            f"{_HERE}.bag:train_bag",
            {"n_estimators": 32, "hidden": 5},
            tags={"network": f"{_HERE}.bag:Network"},
        ),
        "networks_plain": Pool(
            f"{_HERE}.plain_bag:train_plain_bag", {"n_estimators": 32, "hidden": 5}
        ),
        "trees": Pool(f"{_HERE}.fitting:train_forest", {"n_estimators": 32}, leaves=_FULL_GROWN),
        "mixed": _MIXED,
    },
    "classification": {
        "networks": Pool(
            f"{_HERE}.perceptrons:train_mix",
            {"n_estimators": 45},
            tags={"perceptron": f"{_HERE}.perceptrons:Perceptron"},
            needs_validation=True,
        ),
        "trees": Pool(f"{_HERE}.fitting:train_forest", {"n_estimators": 45}, leaves=_FULL_GROWN),
        "mixed": _MIXED,
    },
}
STRONG_POOL = "mixed"  # The default of `desip fit`.
# The default of the estimators.
DEFAULT_POOL: dict[Task, str] = {"regression": "networks", "classification": "trees"}
