"""Time and memory through every interface, beside the peers. A ratio above 1 favours desip."""

import sys
from functools import partial
from itertools import chain

import pandas as pd

from common import parser
from speed import features, interfaces, library

PARTS = [
    library.two_cores,
    *(features.blending, features.strong_pool, features.shipping, features.reading),
    *(interfaces.start_up, interfaces.command_line, interfaces.own_predictions),
    interfaces.planning,
]

if __name__ == "__main__":
    options, parts = parser(__doc__), {part.__name__: part for part in PARTS}
    options.add_argument("only", nargs="*", help=f"estimators, or {', '.join(parts)}, studies")
    given = options.parse_args()
    parts["studies"] = partial(interfaces.studies, given.mirror)

    def wanted(name):
        return not given.only or any(part in name for part in given.only)

    rows, others = [], (part() for name, part in parts.items() if wanted(name))
    for found in chain(library.against_peers(wanted), *others):
        rows.append(found)
        print(
            *(f"{value:.4g}" if isinstance(value, float) else value for value in found.values()),
            sep=" | ",
            file=sys.stderr,
        )
    table = pd.DataFrame(rows).astype(object)
    print(table.where(table.notna(), None).to_markdown(index=False, floatfmt=".4g"))
