import json
import textwrap
from dataclasses import replace
from itertools import chain
from pathlib import Path

from desip.core.files import write_text, zipping
from desip.report import citations, listings, weights
from desip.report.export import laid_out, write_listing
from desip.report.papers import criteria, desip
from desip.report.papers.claims import verdicts
from desip.report.results import Results
from desip.report.smallest import Front, fronts_of
from desip.report.verdict import Verdict, verdicts_of
from desip.report.wording import answer
from desip.selection.citations import bibliography


def run(summary: Path, commands: dict, tables: Path) -> None:
    """For each of the user's tables, `commands` has a `start`, and `ends` by pool and method."""
    with zipping(tables) as folder:
        _tabulate(Results.read(summary), commands, folder)


def _statement(title: str, text: str, own: dict | None, pick: tuple[str, str]) -> dict[str, str]:
    """With the command for the `pick`, if the table's `own` commands are given."""
    command = f"{own['start']} {own['ends'][pick[0]][pick[1]]}" if own else ""
    return {
        "title": title,
        "text": text + " To train it on all rows:" * bool(own),
        "command": command,
    }


def _stated(verdict: Verdict, commands: dict) -> dict[str, str]:
    own = commands[verdict.dataset] if verdict.recommends else None
    return _statement(f"Verdict on {verdict.dataset}", verdict.text, own, verdict.pick)


def _smallest(front: Front, commands: dict) -> dict[str, str]:
    title = f"Smallest for {front.title}"
    return _statement(title, front.text, commands.get(front.table), front.smallest)


def _paragraphs(statements: list[dict[str, str]]) -> list[str]:
    parts = ((_wrapped(f"{one['title']}. {one['text']}"), one["command"]) for one in statements)
    return [paragraph for part in parts for paragraph in part if paragraph]


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 96, break_on_hyphens=False)


def _tabulate(results: Results, commands: dict, folder: Path) -> None:
    comparisons, claims = results.comparisons, [*desip.claims(results), *criteria.claims(results)]
    headlines = [list(listings.headlines(results, one)) for one in comparisons]
    cited = results.about["citations"]
    sections = {
        "answer": [listing for own in headlines for listing in own],
        "paper": [verdicts(claims), *desip.listings(results), *criteria.listings(results)],
        "scores": [listing for one in comparisons for listing in listings.details(results, one)],
        "members": [
            listing
            for one in comparisons
            for listing in (*weights.listings(results, one), *listings.sizes(results, one))
        ],
        "provenance": [citations.listing(cited), *listings.provenance(results)],
    }
    write_text(folder / citations.BIBLIOGRAPHY, bibliography(chain(*cited.values())))
    shown = []
    for section, found in sections.items():
        for listing in (listing for listing in found if len(listing.cells)):
            listing = replace(listing, caption=f"{listing.caption} {results.caveat}".strip())
            write_listing(folder / "tables", listing)
            content = {"columns": list(listing.cells), "rows": listing.cells.to_numpy().tolist()}
            shown.append(
                {
                    "name": listing.name,
                    "title": listing.title,
                    "caption": listing.caption,
                    "section": section,
                    **content,
                }
            )

    answers = {one.title[0].upper() + one.title[1:]: answer(one) for one in comparisons}
    judged = verdicts_of(results)
    stated = [_stated(verdict, commands) for verdict in judged]
    advised = {one.dataset: commands[one.dataset] for one in judged if one.recommends}
    smallest = [_smallest(front, advised) for front in fronts_of(results)]
    write_text(
        folder / "details/findings.json",
        json.dumps(
            {
                "caveat": results.caveat,
                "remark": results.remark,
                "verdicts": stated,
                "smallest": smallest,
                "answers": answers,
                "tables": shown,
            }
        ),
    )
    text = [" ".join(f"Study {results.about['name']}. {results.caveat} {results.remark}".split())]
    for (title, sentences), own in zip(answers.items(), headlines, strict=True):
        text += [_wrapped(f"{title}. {sentences}"), *(laid_out(one.cells, "simple") for one in own)]
    write_text(folder / "headline.txt", "\n\n".join(text + _paragraphs(smallest)) + "\n")
    if stated:
        write_text(folder / "verdict.txt", "\n\n".join(_paragraphs(stated)) + "\n")
