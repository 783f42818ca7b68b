"""report.html: a sweep's results on one page that works offline."""

from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path

from raysem.files import digest
from raysem.report.methods import compared, methods
from raysem.report.page_data import FINDABLE, PageData
from raysem.report.plots import COLOURS, search_plots
from raysem.report.records import Summary
from raysem.report.summary import periods_table, ranking_heading, tables, winners_tables


def write_page(results: Path, summary: Summary, pages: Mapping[str, PageData]) -> None:
    from jinja2 import Environment, FileSystemLoader

    plots = dict(search_plots(summary))
    curves = {name: results / "rankings" / name / "theta.svg" for name in summary["change"]}
    plots |= {f"ρ(θ) for {name}": file.read_bytes() for name, file in curves.items() if file.exists()}
    rankings = [
        {
            "name": name,
            "key": digest(pages[name].usages),
            "heading": ranking_heading(name, ranking),
            "compared": compared(ranking),
            "periods": periods_table(ranking),
            "data": pages[name],
            **methods(summary, name)._asdict(),
        }
        for name, ranking in summary["change"].items()
    ]
    environment = Environment(loader=FileSystemLoader(folder := Path(__file__).parent), autoescape=True)
    page = environment.get_template("page.html").render(
        summary=summary,
        title="Which words changed?" if summary["name"] == "rank" else summary["name"],
        warnings=summary["warnings"],
        notes=[note for note in summary["notes"] if note not in summary["warnings"]],
        winners=winners_tables(summary),
        rankings=rankings,
        findable=f"{FINDABLE:,}",
        tables=tables(summary),
        plots={heading: b64encode(plot).decode() for heading, plot in plots.items()},
        colours=COLOURS,
        modules=_modules([folder / "d3.min.js", *sorted(folder.glob("script/*.js"))]),
        # No text of the page can hold the hash of all its text. The config's paths are not shown.
        nonce=digest({**summary, "config": None}, pages),
    )
    (results / "report.html").write_text(page, encoding="utf-8")


def _modules(files: list[Path]) -> dict[str, str]:
    """The import map, which lets the modules stay as they are written, with no step that bundles them."""
    encoded = {file.name.partition(".")[0]: b64encode(file.read_bytes()).decode() for file in files}
    return {f"#{name}": f"data:text/javascript;base64,{code}" for name, code in encoded.items()}
