"""A study with awkward names, from its tables to the browser."""

import csv
import shutil

import pytest
from playwright.sync_api import sync_playwright

from running import call, snakemake, study
from samples import houses

DATASET, METHOD, TARGET = "=1+<b >&_50%", "[_$a$<i >|#", "=cmd<script>alert(1)"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    houses().rename(columns={"price": TARGET}).to_csv(folder / "houses.csv", index=False)
    config = study(
        datasets=[DATASET, "NA", "towns"],
        pools=["networks"],
        repeats=2,
        methods=[METHOD, "greedy", "rank_med"],
        size_from_test=True,
    )
    config["datasets"] = {
        name: {"path": "houses.csv", "target": TARGET} for name in (DATASET, "NA")
    }
    config["datasets"]["towns"] = {"path": "houses.csv", "target": "town"}
    config["methods"] = {METHOD: {"method": "oa"}}
    snakemake(folder, config)
    snakemake(folder, config, "--report", "snakemake.html")
    return folder / "results/mine"


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_loads_alone_and_names_stay_text(folder):
    problems, url = [], (folder / "report.html").as_uri()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda problem: problems.append(problem))
        page.on("request", lambda asked: asked.url == url or problems.append(asked.url))
        page.goto(url)
        text, widths = (
            page.text_content("body"),
            page.evaluate("[...document.images].map(i => i.naturalWidth)"),
        )
        assert page.locator("script, b, i").count() == 0
    assert not problems
    assert all(name in text for name in (DATASET, METHOD, TARGET, "NA", "Optimistic: size read"))
    assert len(widths) == len(list(folder.glob("figures/*.png"))) >= 9 and min(widths) > 500


def test_no_csv_cell_is_a_formula(folder):
    cells = {
        cell
        for path in folder.glob("**/*.csv")
        for row in csv.reader(path.read_text().splitlines())
        for cell in row
    }
    assert {f"'{DATASET}", f"'{TARGET}"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]


def test_every_stage_is_timed(folder):
    stages = [
        row[0] for row in csv.reader((folder / "tables/timings.csv").read_text().splitlines())
    ]
    assert {"prepare", "split", "train", "learn", "select greedy", "evaluate"} <= set(stages)


def test_every_table_and_figure_has_all_its_forms(folder):
    for kind, suffixes in (("tables", ["csv", "md", "tex"]), ("figures", ["pdf", "png"])):
        stems = {path.stem for path in (folder / kind).glob("[!.]*")}
        assert {path.name for path in (folder / kind).glob("[!.]*")} == {
            f"{stem}.{suffix}" for stem in stems for suffix in suffixes
        }
    assert "gains_networks_mse.png" in (folder.parents[1] / "snakemake.html").read_text()
    assert r"=1+\<b \>\&\_50%" in (folder / "tables/scores_networks_mse.md").read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_latex_compiles(folder, tmp_path):
    body = "\n\n".join(path.read_text() for path in folder.glob("tables/*.tex"))
    assert r"\&\_50\%" in body and r"\toprule" in body
    (tmp_path / "all.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    call(["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"], tmp_path)
