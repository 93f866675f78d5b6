"""Time and memory through every interface, beside the peers. A ratio above 1 favours desip."""

import argparse
import sys
from itertools import chain

import pandas as pd

from speed import interfaces, library

if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument(
        "only", nargs="*", help="estimators, or two_cores, start_up, command_line, planning"
    )
    only = options.parse_args().only

    def wanted(name):
        return not only or any(part in name for part in only)

    others = library.two_cores, interfaces.start_up, interfaces.command_line, interfaces.planning
    rows = []
    for found in chain(
        library.against_peers(wanted), *(part() for part in others if wanted(part.__name__))
    ):
        rows.append(found)
        print(
            *(f"{value:.4g}" if isinstance(value, float) else value for value in found.values()),
            sep=" | ",
            file=sys.stderr,
        )
    table = pd.DataFrame(rows).astype(object)
    print(table.where(table.notna(), None).to_markdown(index=False, floatfmt=".4g"))
