"""The typed config. `config/README.md` describes each key."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PositiveInt,
    ValidationError,
    model_validator,
)

from desip.core.errors import InputError, nearest
from desip.core.targets import Task
from desip.data.recipe import Recipe
from desip.selection.settings import CheckedCosts, Limit, Settings

# One visible path component. Snakemake would expand braces (7b, 7d), and also <word>.
NAME_PATTERN = r"(?![-.'\s])[^/\\\x7b\x7d\x00-\x1f]{1,60}"

RULE_NAMES = {
    *("all", "default", "download", "prepare", "split", "train", "learn", "prune", "archive"),
    *("evaluate", "summarise", "tabulate", "plot", "page", "publish_summary", "publish_report"),
    "fit_plain",
}


def _safe(name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name) or re.search(r"<\w+>", name):
        raise ValueError(
            "a name becomes part of a path, so it takes at most 60 characters, "
            "no slashes, braces or <word>, and no dot, dash, quote or space in front"
        )
    return name


def _with_numbers(value: Any) -> Any:
    """YAML reads 1e-3 as text."""
    if isinstance(value, dict):
        return {key: _with_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_numbers(item) for item in value]
    return (
        float(value)
        if isinstance(value, str) and re.fullmatch(r"-?\d+\.?\d*[eE][-+]?\d+", value)
        else value
    )


def _free(name: str) -> str:
    if name in RULE_NAMES:
        raise ValueError("a rule of the workflow has this name, so choose another")
    return name


Name = Annotated[str, AfterValidator(_safe)]
Parameters = Annotated[dict[str, Any], AfterValidator(_with_numbers)]
Target = Annotated[Name, AfterValidator(_free)]
Names = Annotated[list[str], Field(min_length=1), AfterValidator(lambda v: list(dict.fromkeys(v)))]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    def require_one(self, *keys: str) -> Self:
        if sum(getattr(self, key) is not None for key in keys) != 1:
            raise ValueError(f"give exactly one of {', '.join(keys)}")
        return self


@dataclass(frozen=True, kw_only=True)
class OwnTable(Recipe):
    target: str = ""  # OpenML can name it.
    path: str = ""
    url: Annotated[str, Field(pattern=r"^https?://[^/]")] = ""
    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")] = ""
    openml: Annotated[int, Field(gt=0, strict=True)] | None = None
    credit: str = ""

    def __post_init__(self) -> None:
        if sum(map(bool, (self.path, self.url, self.openml))) != 1:
            raise ValueError("give exactly one of path, url, openml")
        if bool(self.url) != bool(self.sha256):
            raise ValueError("url and sha256 go together")
        if not (self.target or self.openml):
            raise ValueError("target is required")


class Model(Section):
    """An estimator. A parameter may be a mapping with `class` and `parameters` in its turn."""

    class_: str = Field(alias="class")
    parameters: Parameters = {}


class OwnPool(Section):
    pool: str | None = None
    ensemble: Model | None = None
    bag: Model | None = None
    members: Annotated[list[Model], Field(min_length=1)] | None = None
    n_estimators: PositiveInt | None = None
    hidden: PositiveInt | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.n_estimators and not (self.pool or self.bag):
            raise ValueError("n_estimators goes with pool or bag")
        if self.n_estimators and self.pool == "mixed":
            raise ValueError("n_estimators does not go with pool: mixed")
        if self.hidden and self.pool not in ("networks", "networks_plain"):
            raise ValueError("hidden goes with pool: networks or networks_plain")
        return self.require_one("pool", "ensemble", "bag", "members")


class OwnMethod(Section, Settings):
    method: str | None = None
    ordering: str | None = None
    selector: str | None = None
    citation: str | None = None
    parameters: Parameters | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        return self.require_one("method", "ordering", "selector")


class Study(Section):
    datasets: Names
    methods: Names | None = None
    pools: Names | None = None
    scoring: Annotated[str, Field(min_length=1)] | None = None
    reference: str = "full"
    budget: Limit = None
    costs: CheckedCosts = None
    predictions: bool = True
    repeats: Annotated[int, Field(ge=1, le=100_000)] | None = None
    seed: int = 0
    test_share: Annotated[float, Field(ge=0.05, le=0.8)] = 0.3
    folds: Annotated[int, Field(ge=2)] | None = None
    block_size: PositiveInt | None = None
    paper: Literal["desip", "criteria"] | None = None
    fixed_split: bool = False
    score_all_rows: bool = False
    size_from_test: bool = False
    hold_out: bool | None = None
    tie_copies: bool | None = None
    pinned: bool = False

    @property
    def ties_copies(self) -> bool:
        return self.paper is None if self.tie_copies is None else self.tie_copies

    @property
    def holds_out(self) -> bool:
        return self.paper == "criteria" if self.hold_out is None else self.hold_out

    @property
    def splits(self) -> int:
        return self.repeats or self.folds or 20

    def protocol(self, classifies: bool) -> str:
        """The label that goes wherever the study's figures show."""
        liberties = {
            "one fixed split": self.fixed_split,
            "training rows are scored too": self.score_all_rows,
            "size read from the test curve": self.size_from_test,
        }
        taken = ", ".join(name for name, on in liberties.items() if on)
        remark = "; every classifier pool trains on two thirds of the training rows"
        label = f"optimistic: {taken}" if taken else "held-out"
        return label + remark * (self.holds_out and classifies)


class Typed(Section):
    """Options of `desip run`. The files are as they were typed, for the verdict's command."""

    table: str
    configfile: str | None = None
    cores: int = 1


class Config(Section):
    run: list[str] = []
    mirror: str | None = None
    datasets: dict[Name, OwnTable] = {}
    pools: dict[Name, OwnPool] = {}
    methods: dict[Name, OwnMethod] = {}
    studies: dict[Target, Study] = {}
    suites: dict[Target, Names] = {}
    typed: Typed | None = None


DEFAULT_METHODS: dict[Task, list[str]] = {
    "regression": [
        *("full", "oa", "re", "rfe", "ga"),
        *("desip_oa", "desip_re", "desip_rfe", "desip_ga", "adaptive"),
    ],
    "classification": [
        *("full", "rank_di", "rank_ea", "rank_med", "rank_corr", "rank_top", "rank_validation"),
        *("search_ea", "search_med", "search_corr", "search_top", "adaptive"),
    ],
}
# The papers' methods are made for many members that are alike.
METHODS_FOR_UNLIKE_MEMBERS = ["full", "single_best", "greedy", "stacking", "adaptive"]
DEFAULT_POOLS: dict[Task, list[str]] = {
    "regression": ["networks"],
    "classification": ["networks", "trees"],
}


_SECTIONS = {"datasets": OwnTable, "pools": OwnPool, "methods": OwnMethod, "studies": Study}


def _explain(problem: Mapping[str, Any]) -> str:
    place, message = [str(part) for part in problem["loc"]], problem["msg"]
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        section: Any = _SECTIONS.get(place[0], Config) if len(place) <= 3 else None
        fields = getattr(section, "model_fields", None) or getattr(
            section, "__dataclass_fields__", None
        )
        message = f"unknown key. Nearest: {nearest(place[-1], fields or ['class', 'parameters'])}"
    return f"  {'.'.join(part for part in place if part != '[key]')}: {message}"


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must map keys such as `methods` and `pools` to their settings.")
    return content


def parse_config(raw: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(
            {key: value for key, value in raw.items() if value is not None}
        )
    except ValidationError as error:
        problems = "\n".join(_explain(problem) for problem in error.errors())
        raise InputError(f"The config is not valid:\n{problems}") from None
