import json
from itertools import chain
from pathlib import Path

from matplotlib import rc_context

from desip.files import atomic, write_text
from desip.report.figures import comparison, papers, style
from desip.report.results import Results


def run(inputs: list[Path], outputs: list[Path]) -> None:
    (folder, captions), results, drawn = outputs, Results.read(*inputs), []
    folder.mkdir(exist_ok=True)
    colours = style.method_colours(list(results.tables["summary"]["method"].unique()))
    with rc_context(style.RC):
        for picture in chain(
            comparison.pictures(results, colours), papers.pictures(results, colours)
        ):
            if results.caveat:
                picture.figure.suptitle(results.caveat, fontsize=9, style="italic")
            for suffix in ("png", "pdf"):
                with atomic(folder / f"{picture.name}.{suffix}") as scratch:
                    picture.figure.savefig(scratch)
                picture.figure.set_layout_engine("none")  # Laying out takes half of the time.
            drawn.append(
                {"name": picture.name, "caption": picture.caption, "section": picture.section}
            )
    write_text(captions, json.dumps(drawn))
