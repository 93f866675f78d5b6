import json
from itertools import chain
from pathlib import Path

from matplotlib import rc_context

from desip.core.files import write_text, zipping
from desip.report.figures import comparison, diagnostics, papers, smallest, style
from desip.report.figures.lettering import Lettering
from desip.report.results import Results


def run(summary: Path, figures: Path) -> None:
    with zipping(figures) as folder:
        _draw(Results.read(summary), folder)


def _draw(results: Results, folder: Path) -> None:
    (folder / "figures").mkdir()
    drawn = []
    colours = style.method_colours(list(results.tables["summary"]["method"].unique()))
    names = results.tables["summary"][["dataset", "pool", "method"]]
    own = (source for source in results.about["sources"].values() if source["own"])
    labels = chain.from_iterable(map(diagnostics.class_names, own))
    lettering = Lettering.of([*names.to_numpy(str).ravel("F").tolist(), *labels])
    pictures = chain.from_iterable(
        kind.pictures(results, colours) for kind in (diagnostics, smallest, comparison, papers)
    )
    with rc_context(style.RC | {"font.family": lettering.families}):
        for picture in map(lettering.legible, pictures):
            if results.caveat:
                picture.figure.suptitle(results.caveat, fontsize=9, style="italic")
            for suffix in ("png", "pdf"):
                picture.figure.savefig(folder / f"figures/{picture.name}.{suffix}")
                picture.figure.set_layout_engine("none")  # Laying out takes half of the time.
            drawn.append(
                {"name": picture.name, "caption": picture.caption, "section": picture.section}
            )
    write_text(folder / "details/captions.json", json.dumps(drawn))
