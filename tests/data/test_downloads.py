"""Downloads, from a server on the loopback address."""

import gzip
import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from sweeps import free_port

from raysem.data.catalogue import CATALOGUE
from raysem.data.downloads import fetch
from raysem.errors import InputError


@pytest.fixture
def serve(tmp_path):
    """Gives a catalogue's entry, with each of its files made of the given members and served from here."""
    (served := tmp_path / "served").mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()

    def serve(name, members, *, port=server.server_port, checksum=None):
        downloads = []
        for download in CATALOGUE[name].downloads:
            with zipfile.ZipFile(file := served / download.filename, "w") as archive:
                for member in members:
                    archive.writestr(member, member)
            sha256 = checksum or hashlib.sha256(file.read_bytes()).hexdigest()
            downloads.append(download._replace(url=f"http://127.0.0.1:{port}/{download.filename}", sha256=sha256))
        return CATALOGUE[name]._replace(downloads=downloads)

    yield serve
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("name", "member", "unpacked"),
    [
        ("tempowic", "TempoWiC-c83c/data/train.data.jl", "train.data.jl"),
        ("wic", "train/train.data.txt", "train/train.data.txt"),
        ("mcl_wic_en", "MCL-WiC/dev/multilingual/dev.en-en.data", "dev.en-en.data"),
        ("semeval_latin", "semeval2020_ulscd_lat/corpus1/lemma/a.txt.gz", "corpus1/lemma/a.txt.gz"),
        ("dwug_sv", "dwug_sv/data/färg/uses.csv", "data/färg/uses.csv"),
        ("durel", "text", "corpus1/lemma/dta18.txt.gz"),
        ("circe_predictions", "semeval2020_ulscd_swe/truth/graded.txt", "sw-semeval/truth.tsv"),
        ("nltk_data", "averaged_perceptron_tagger_eng/a.json", "taggers/averaged_perceptron_tagger_eng/a.json"),
    ],
)
def test_each_layout_is_unpacked_with_its_licence_and_citation(serve, tmp_path, name, member, unpacked):
    said = []
    assert (fetch(serve(name, [member]), tmp_path / name, said.append) / unpacked).is_file()
    assert CATALOGUE[name].licence in said[0] and CATALOGUE[name].citation in said[0]


def test_a_wrong_checksum_or_an_escaping_member_leaves_nothing(serve, tmp_path):
    with pytest.raises(InputError, match="checksum"):
        fetch(serve("wic", ["a"], checksum="0" * 64), tmp_path / "one/wic")
    with pytest.raises(InputError, match="points outside"):
        fetch(serve("wic", ["a", "../../escaped"]), tmp_path / "two/wic")
    assert not [path for path in tmp_path.rglob("*") if path.name in ("wic", "escaped")]


def test_without_a_network_the_error_says_which_file_to_put_where(serve, tmp_path):
    source, place = serve("wic", ["a"], port=free_port()), tmp_path / "downloads/WiC_dataset.zip"
    with pytest.raises(InputError) as refusal:
        fetch(source, tmp_path / "wic")
    assert source.downloads[0].url in str(refusal.value) and f"save it as {place}" in str(refusal.value)
    (tmp_path / "served/WiC_dataset.zip").rename(place)
    assert (fetch(source, tmp_path / "wic") / "a").read_text() == "a"


def test_surel_keeps_every_eighth_line_of_its_general_corpus(serve, tmp_path):
    source = serve("surel", ["text"])
    (tmp_path / "downloads").mkdir()
    for part in range(3):
        lines = "".join(f"{10 * part + n}\n" for n in range(1, 11))
        (tmp_path / f"downloads/sdewac_{part + 1}.txt.gz").write_bytes(gzip.compress(lines.encode()))
    source = source._replace(downloads=[own._replace(sha256=None) for own in source.downloads])
    (file,) = (fetch(source, tmp_path / "surel") / "corpus1/lemma").iterdir()
    assert gzip.decompress(file.read_bytes()) == b"8\n16\n24\n"


def test_a_request_names_raysem_and_a_refusal_its_status(serve, tmp_path, monkeypatch):
    def refuse(handler):
        handler.send_error(403, handler.headers["User-Agent"].partition("/")[0])

    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", refuse)
    with pytest.raises(InputError, match="HTTP 403 raysem"):
        fetch(serve("wic", ["a"]), tmp_path / "wic")
