"""report.html: a sweep's results on one page that works offline."""

import hashlib
from base64 import b64encode
from importlib.resources import files
from pathlib import Path

from raysem.files import read_json
from raysem.report.plots import pair_plots
from raysem.report.records import Summary
from raysem.report.summary import measured_with, ranking_heading, tables


def write_page(results: Path, summary: Summary, pages: object) -> None:
    from jinja2 import Environment, PackageLoader

    folders = {name: results / "rankings" / name for name in summary["change"]}
    plots = dict(pair_plots(summary["pairs"], summary["scores"])) if summary["pairs"] else {}
    curves = {name: folder / "theta.png" for name, folder in folders.items()}
    plots |= {f"ρ(θ) for {name}": file.read_bytes() for name, file in curves.items() if file.exists()}
    script = files(__package__).joinpath("words.js").read_text(encoding="utf-8")
    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    page = environment.get_template("page.html").render(
        summary=summary,
        title="Which words changed?" if summary["name"] == "rank" else summary["name"],
        warnings=summary["warnings"],
        notes=[note for note in summary["notes"] if note not in summary["warnings"]],
        rankings={name: read_json(folder / "words.json") for name, folder in folders.items()},
        headings={name: ranking_heading(name, ranking) for name, ranking in summary["change"].items()},
        methods={name: measured_with(ranking) for name, ranking in summary["change"].items()},
        tables=tables(summary),
        plots={heading: b64encode(plot).decode() for heading, plot in plots.items()},
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    (results / "report.html").write_text(page, encoding="utf-8")
