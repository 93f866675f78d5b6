"""Objects as plain arrays and a JSON outline, from which rebuilding runs no code."""

import json
from collections.abc import Callable, Mapping, Sequence
from pkgutil import resolve_name
from typing import Any

import numpy as np

Vetting = Callable[[Sequence[str]], None]  # Raises unless these import paths may be used.


def _flatten(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    def stored(array: np.ndarray) -> str:
        arrays[name := str(len(arrays))] = array
        return name

    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind in (list, tuple, dict):
        items = value.items() if kind is dict else value
        return {kind.__name__: [_flatten(item, arrays) for item in items]}
    if isinstance(value, np.ndarray | np.generic) and value.dtype != object:
        return {"array": stored(np.asarray(value))}
    if kind.__module__.startswith("desip."):
        fields = {name: _flatten(field, arrays) for name, field in vars(value).items()}
        return {"class": f"{kind.__module__}:{kind.__name__}", "fields": fields}
    from skops.io import dumps  # It imports all of scikit-learn, which most models do not need.

    return {"skops": stored(np.frombuffer(dumps(value), np.uint8))}


def _rebuild(node: Any, arrays: Mapping[str, np.ndarray], vet: Vetting) -> Any:
    match node:
        case {"list": items}:
            return [_rebuild(item, arrays, vet) for item in items]
        case {"tuple": items}:
            return tuple(_rebuild(item, arrays, vet) for item in items)
        case {"dict": items}:
            return dict(_rebuild(item, arrays, vet) for item in items)
        case {"array": name}:
            return arrays[name][()]
        case {"class": path, "fields": fields}:
            vet([path])
            built = object.__new__(resolve_name(path))
            vars(built).update({key: _rebuild(one, arrays, vet) for key, one in fields.items()})
            return built
        case {"skops": name}:
            from skops.io import get_untrusted_types, loads

            data = arrays[name].tobytes()
            vet(named := get_untrusted_types(data=data))
            return loads(data, trusted=named)
    return node


def to_arrays(value: Any) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    outline = np.frombuffer(json.dumps(_flatten(value, arrays)).encode(), np.uint8)
    return arrays | {"outline": outline}


def from_arrays(arrays: Mapping[str, np.ndarray], vet: Vetting) -> Any:
    return _rebuild(json.loads(arrays["outline"].tobytes()), arrays, vet)
