"""The memory past which work is refused before it starts."""

import math
import os

from desip.core.errors import InputError

MEMORY_GB, MEMORY_VARIABLE = 16, "DESIP_MEMORY_GB"


def _allowed_gb() -> float:
    given = os.environ.get(MEMORY_VARIABLE) or MEMORY_GB
    try:
        if (allowed := float(given)) > 0:
            return allowed
    except ValueError:
        pass
    raise InputError(f"{MEMORY_VARIABLE} must be a number of gigabytes above 0. Got {given!r}.")


def check_memory(n_bytes: float, of_what: str) -> None:
    if (needed := n_bytes / 1e9) > (allowed := _allowed_gb()):
        raise InputError(
            f"{of_what} may need {math.ceil(needed):,} GB of memory, and the limit is "
            f"{allowed:g} GB. Use fewer of these, or if the machine has the memory, set the "
            f"environment variable {MEMORY_VARIABLE}={math.ceil(needed)}."
        )
