import json
import textwrap
from dataclasses import replace
from pathlib import Path

from desip.files import write_text
from desip.report import tables
from desip.report.export import laid_out, write_table
from desip.report.papers import criteria, desip
from desip.report.papers.claims import verdicts
from desip.report.results import Results
from desip.report.wording import answer


def run(inputs: list[Path], outputs: list[Path]) -> None:
    (folder, findings, headline), results = outputs, Results.read(*inputs)
    comparisons, claims = results.comparisons, [*desip.claims(results), *criteria.claims(results)]
    sections = {
        "answer": [tables.headline(one) for one in comparisons],
        "paper": [verdicts(claims), *desip.tables(results), *criteria.tables(results)],
        "scores": [table for one in comparisons for table in tables.details(one)],
        "members": [table for one in comparisons for table in tables.sizes(results, one)],
        "provenance": list(tables.provenance(results)),
    }
    shown = []
    for section, found in sections.items():
        for table in (table for table in found if len(table.cells)):
            table = replace(table, caption=f"{table.caption} {results.caveat}".strip())
            write_table(folder, table)
            content = {"columns": list(table.cells), "rows": table.cells.to_numpy().tolist()}
            shown.append(
                {
                    "name": table.name,
                    "title": table.title,
                    "caption": table.caption,
                    "section": section,
                    **content,
                }
            )

    answers = {one.title[0].upper() + one.title[1:]: answer(one) for one in comparisons}
    write_text(
        findings, json.dumps({"caveat": results.caveat, "answers": answers, "tables": shown})
    )
    text = [f"Study {results.about['name']}. {results.caveat}".strip()]
    for (title, sentences), table in zip(answers.items(), sections["answer"], strict=True):
        text += [textwrap.fill(f"{title}. {sentences}", 96), laid_out(table.cells, "simple")]
    write_text(headline, "\n\n".join(text) + "\n")
