"""After any one change, a used workspace gives what a fresh one would, and redoes only what that can affect."""

import copy
import hashlib
import shutil
from functools import reduce

import pandas as pd
import pytest
import tiny
from hypothesis import given, settings
from hypothesis import strategies as st

from raysem.config.loading import build_config
from raysem.errors import InputError
from raysem.files import content_hash, files_under, read_json
from raysem.pipeline.change import jobs
from raysem.pipeline.ensemble import ensemble
from raysem.pipeline.in_process import InProcess
from raysem.pipeline.order import Work, carry_out
from raysem.pipeline.plan import make_plan
from raysem.pipeline.stages import Cache
from raysem.sweep.ledger.records import Ledger

ROWS = [
    (f"d{n % 6}", 1900 + 50 * later + n % 6, line) for later in (0, 1) for n, line in enumerate(tiny.corpus(later, 4))
]
TEXT, VECTORS = {"sgns", "procrustes"}, {"embed", "probe_language"}
INDEX = {"index_shard", "lexicon", "lemmatise", "divide_text", "era_text", "survey_words", "training_texts"}
INDEX |= {"count_era", "contexts", "context_distances", "company", "draw_samples", "turnover", "glossary"}
WORDS, LAST = {"measure_word", "collect", "ensemble"}, {"ensemble"}

SETTINGS = {
    "change.sgns.window": (st.integers(1, 5), {"sgns", "procrustes"} | LAST),
    "change.sgns_words": (st.integers(1, 5000), LAST),
    "change.alpha": (st.sampled_from([0.01, 0.5]), {"turnover"} | LAST),
    "change.weights": (st.sampled_from([{"apd": 1}, {"prt": 1}, {"sgns": 1, "apd": 5}]), WORDS),
    "change.max_usages": (st.integers(2, 3), {"draw_samples", "embed"} | WORDS),
    "change.controls": (st.integers(0, 1), {"draw_samples", "embed"} | WORDS),
    "change.context_words": (st.integers(1, 3), {"draw_samples", "embed"} | WORDS),
    "change.embedding.layers": (st.just(1), {"glossary"} | VECTORS | WORDS),
    "change.senses.coarseness": (st.sampled_from([0.1, 2]), WORDS),
    "seed": (st.integers(1, 9), {"draw_samples", "sgns", "procrustes"} | VECTORS | WORDS),
}
"""Each one's new values, and the jobs that it can affect."""
CELLS = {
    "id": (lambda cell: cell + "x", INDEX | TEXT | VECTORS | WORDS),
    "year": (lambda cell: cell + 1, INDEX | WORDS),
    "text": (lambda cell: cell.replace(" of ", " zebra of "), INDEX | TEXT | VECTORS | WORDS),
}
JOBS = {jobs.procrustes: LAST, jobs.measure_word: WORDS, jobs.embed: WORDS, ensemble: set()}


class Recording(InProcess):
    def __init__(self):
        super().__init__(lambda _: None)
        self.ran = set()

    def start(self, stages):
        self.ran |= {stage.function.__name__ for stage in stages if not stage.done}
        super().start(stages)


def run(values, workspace):
    """The results' files, the jobs that ran, and the sweep's identity."""
    plan, runner = make_plan(build_config(values, [], None, "test"), Cache(workspace), print), Recording()
    results = carry_out(Work(plan, workspace, workspace / "results", print), runner).output.path
    files = {file.relative_to(results): file.read_bytes() for file in files_under(results) if file.name[0] != "."}
    summary = read_json(results / "summary.json") | {"config": None}
    return (
        {name: own for name, own in files.items() if name.name != "summary.json"} | summary,
        runner.ran,
        plan.identity,
    )


@pytest.fixture(scope="module")
def start(encoder, tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("keys"), pd.DataFrame(ROWS, columns=["id", "year", "text"])
    table.to_csv(folder / "table.csv", index=False)
    (folder / "gold.txt").write_text("".join(f"{word}\t{tiny.GOLD[word]}\n" for word in tiny.WORDS[::4]))
    dataset = {"path": str(folder / "table.csv"), "periods": "1900-1949,1950-1999", "gold": str(folder / "gold.txt")}
    change = {"datasets": {"t": dataset | {"language": "none"}}, "embedding": {"encoder": str(encoder)}, "controls": 2}
    values = {"name": "keys", "change": change | {"sgns": {"dimensions": 4, "epochs": 1}, "vocabulary_count": 5}}
    return folder, table, values, run(values, folder / "workspace")[2]


def check(start, factory, values, affected):
    folder, _, _, identity = start
    scratch = factory.mktemp("changed")
    used, ran, new_identity = run(values, shutil.copytree(folder / "workspace", scratch / "used"))
    assert used == run(values, scratch / "fresh")[0] and ran <= affected
    (ledger := Ledger(scratch / "ledger")).begin("keys", identity)
    return ran, lambda: ledger.begin("keys", new_identity)


@pytest.mark.parametrize("key", SETTINGS)
@settings(max_examples=2)
@given(st.data())
def test_a_changed_setting(start, tmp_path_factory, key, data):
    values, (*sections, name) = copy.deepcopy(start[2]), key.split(".")
    reduce(lambda section, name: section.setdefault(name, {}), sections, values)[name] = data.draw(SETTINGS[key][0])
    _, resume = check(start, tmp_path_factory, values, SETTINGS[key][1])
    with pytest.raises(InputError, match=key):
        resume()


@pytest.mark.parametrize("column", CELLS)
@settings(max_examples=2)
@given(st.integers(0, len(ROWS) - 60))
def test_corrected_cells(start, tmp_path_factory, column, row):
    table, values, path = start[1].copy(), copy.deepcopy(start[2]), tmp_path_factory.mktemp("table") / "table.csv"
    table.loc[row : row + 59, column] = table[column][row : row + 60].map(CELLS[column][0])
    table.to_csv(path, index=False)
    values["change"]["datasets"]["t"]["path"] = str(path)
    assert "ensemble" in check(start, tmp_path_factory, values, CELLS[column][1])[0]


def test_corrected_gold_and_moved_files(start, tmp_path_factory):
    values, folder = copy.deepcopy(start[2]), tmp_path_factory.mktemp("moved")
    dataset = values["change"]["datasets"]["t"]
    dataset |= {key: shutil.copy(dataset[key], folder) for key in ("path", "gold")}
    check(start, tmp_path_factory, values, set())[1]()
    (folder / "gold.txt").write_text("".join(f"{word}\t{-tiny.GOLD[word]}\n" for word in tiny.WORDS[::4]))
    assert check(start, tmp_path_factory, values, LAST)[0] == LAST


@pytest.mark.parametrize("job", JOBS)
def test_a_mended_job_reaches_the_results_and_nothing_before_it(start, tmp_path_factory, monkeypatch, job):
    monkeypatch.setattr(job, "version", [job.version, "mended"])
    ran, resume = check(start, tmp_path_factory, start[2], {job.__name__} | JOBS[job])
    assert ran == {job.__name__} | JOBS[job]
    resume()


def test_a_file_in_the_hubs_cache_has_the_key_of_its_copy(tmp_path):
    (blobs := tmp_path / "models--a--b/blobs").mkdir(parents=True)
    (tmp_path / "copy").write_bytes(content := b"weights")
    for name in (hashlib.sha256(content).hexdigest(), hashlib.sha1(b"blob 7\0" + content).hexdigest()):
        (blobs / name).write_bytes(content)
        (tmp_path / name[:5]).symlink_to(blobs / name)
        assert content_hash(tmp_path / name[:5]) == content_hash(tmp_path / "copy")
