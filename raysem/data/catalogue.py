"""The public data sets that raysem can fetch, and where their publishers keep them."""

from typing import NamedTuple


class Download(NamedTuple):
    """One file. Of a zip, the members that match the pattern `members` go to the places that `to` makes of them."""

    url: str
    to: str = r"\1"
    members: str | None = None
    sha256: str | None = None
    saved_as: str | None = None

    @property
    def filename(self) -> str:
        return self.saved_as or self.url.rpartition("/")[2]


class Source(NamedTuple):
    about: str
    licence: str
    citation: str
    downloads: list[Download]
    thinned: tuple[str, int] | None = None
    """A folder of corpus files, of whose lines only every so manyth is kept."""

    @property
    def terms(self) -> str:
        return f"{self.about}\n  Licence: {self.licence}\n  Please cite: {self.citation}"


_TOP_FOLDER = r"(?!__MACOSX)[^/]+/(.+)"
_IMS = "https://www2.ims.uni-stuttgart.de/data/sem-eval-ulscd"
_SEMEVAL = {
    "english": f"{_IMS}/semeval2020_ulscd_eng.zip",
    "german": f"{_IMS}/semeval2020_ulscd_ger.zip",
    "latin": "https://zenodo.org/record/3734089/files/semeval2020_ulscd_lat.zip",
    "swedish": "https://zenodo.org/record/3730550/files/semeval2020_ulscd_swe.zip",
}
_NLTK = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages"
_WOCC = "https://www.ims.uni-stuttgart.de/documents/ressourcen/korpora/wocc"


def _from_circe(commit: str, path: str, to: str) -> Download:
    url = f"https://raw.githubusercontent.com/mpoemsl/circe/{commit}/{path}"
    return Download(url, to, saved_as="circe-" + path.replace("/", "-"))


def _relatedness(name: str, file: str, to: str) -> Download:
    return _from_circe("1cd2cef269f1c4098859839708eb7087f62e28fc", f"datasets/de-{name}/{file}", to)


def _german(name: str, about: str, citation: str, *corpora: list[str]) -> Source:
    text = [
        Download(f"{_WOCC}/{file}.txt.gz", f"corpus{number}/lemma/{file}.txt.gz")
        for number, files in enumerate(corpora, 1)
        for file in files
    ]
    lists = [_relatedness(name, file, file) for file in ("targets.tsv", "truth.tsv")]
    return Source(about, f"the publisher's terms, at {_WOCC}", citation, text + lists)


def _circe_predictions() -> list[Download]:
    downloads = [_relatedness(name, "truth.tsv", f"de-{name}/truth.tsv") for name in ("durel", "surel")]
    semeval = ("en-semeval", "de-semeval", "ln-semeval", "sw-semeval")
    for name, url in zip(semeval, _SEMEVAL.values(), strict=True):
        downloads.append(Download(url, f"{name}/truth.tsv", r"[^/]+/truth/graded\.txt"))
    for name in ("de-durel", "de-surel", *semeval):
        later = name == "de-surel"
        commit = "8ee6dc40ec8a4727e25deca2156f58d794e5bde5" if later else "bf845754b201282c86a24f96d17ab11a226eed30"
        for part in ("free", "dependent"):
            path = f"submission_experiments/context-{part}_{name}/prediction.tsv"
            downloads.append(_from_circe(commit, path, f"{name}/context_{part}.tsv"))
    return downloads


CATALOGUE = {
    "tempowic": Source(
        "TempoWiC: pairs of tweets",
        "the publisher's terms, at https://github.com/cardiffnlp/TempoWiC",
        "Loureiro et al. (2022), TempoWiC: An Evaluation Benchmark for Detecting Meaning Shift in Social Media",
        [
            Download(
                "https://github.com/cardiffnlp/TempoWiC/archive/c83ccbe56f425b0ad492d76476eef42946c1efd7.zip",
                members=r"[^/]+/data/(.+)",
                saved_as="TempoWiC.zip",
            )
        ],
    ),
    "wic": Source(
        "WiC: pairs of dictionary examples",
        "CC BY-NC 4.0",
        "Pilehvar and Camacho-Collados (2019), WiC: the Word-in-Context Dataset",
        [
            Download(
                "https://pilehvar.github.io/wic/package/WiC_dataset.zip",
                members="(.+)",
                sha256="f1a2fb67d903c5b9b1180f1035d4228f7c0254e8f5f868d556235457046bd4b2",
            )
        ],
    ),
    "mcl_wic_en": Source(
        "MCL-WiC: its English pairs",
        "CC BY-NC-SA 4.0",
        "Martelli et al. (2021), SemEval-2021 Task 2: Multilingual and Cross-lingual Word-in-Context Disambiguation",
        [
            Download(
                f"https://raw.githubusercontent.com/SapienzaNLP/mcl-wic/{commit}/SemEval-2021_MCL-WiC_{name}.zip",
                members=r"(?:.*/)?(\w+\.en-en\.(?:data|gold))",
            )
            for name, commit in (
                ("all-datasets", "4439d4409acbe7a465610acd0844fed28639096c"),
                ("test-gold-data", "90e132d81485b779911a773cc2be13a97fb64510"),
            )
        ],
    ),
    "am2ico": Source(
        "AM2iCo: pairs of English and another language",
        "CC BY 4.0",
        "Liu et al. (2021), AM2iCo: Evaluating Word Meaning in Context across Low-Resource Languages",
        [
            Download(
                "https://github.com/cambridgeltl/AM2iCo/archive/86a9c5173467ff28cf1d3b8ef282b0b72ad21274.zip",
                members=r"[^/]+/data/(.+\.tsv)",
                saved_as="AM2iCo.zip",
            )
        ],
    ),
    **{
        name: Source(
            about,
            "free for any use, with the notice in its file LICENSE",
            citation,
            [Download(f"{_NLTK}/corpora/{name}.zip", members=_TOP_FOLDER)],
        )
        for name, about, citation in (
            ("semcor", "SemCor 3.0: English marked with senses", "Miller et al. (1993), A Semantic Concordance"),
            ("wordnet", "WordNet 3.0: senses with examples", "Miller (1995), WordNet: A Lexical Database for English"),
        )
    },
    "eltec_deu": Source(
        "ELTeC: German novels of 1840-1920",
        "public domain, and CC BY 4.0 for the markup",
        "COST Action Distant Reading, European Literary Text Collection, German novel collection 1.0.0",
        [
            Download(
                "https://github.com/COST-ELTeC/ELTeC-deu/archive/refs/tags/v1.0.0.zip",
                members=r"[^/]+/(level1/.+\.xml)",
                saved_as="ELTeC-deu.zip",
            )
        ],
    ),
    **{
        f"semeval_{language}": Source(
            f"SemEval-2020 Task 1, {language.title()}: two corpora and graded gold",
            "the publisher's terms, in the README that comes with it",
            "Schlechtweg et al. (2020), SemEval-2020 Task 1: Unsupervised Lexical Semantic Change Detection",
            [Download(url, members=_TOP_FOLDER)],
        )
        for language, url in _SEMEVAL.items()
    },
    "durel": _german(
        "durel",
        "DURel: German, 1750-1799 against 1850-1899",
        "Schlechtweg et al. (2018), Diachronic Usage Relatedness (DURel)",
        ["dta18"],
        ["dta19"],
    ),
    "surel": _german(
        "surel",
        "SURel: general German against cooking texts",
        "Hätty et al. (2019), SURel: A Gold Standard for Incorporating Meaning Shifts into Term Extraction",
        ["sdewac_1", "sdewac_2", "sdewac_3"],
        ["cook"],
    )._replace(thinned=("corpus1/lemma", 8)),  # As in CIRCE, after Schlechtweg et al. (2019).
    **{
        f"dwug_{code}": Source(
            f"DWUG {code.upper()}: word usage graphs",
            f"the publisher's terms, at https://zenodo.org/records/{record}",
            "Schlechtweg et al. (2021), DWUG: A large Resource of Diachronic Word Usage Graphs in Four Languages",
            [Download(f"https://zenodo.org/records/{record}/files/dwug_{code}.zip", members=_TOP_FOLDER)],
        )
        for code, record in (("en", 14028531), ("de", 7441645), ("sv", 14028906))
    },
    "circe_predictions": Source(
        "The CIRCE authors' own predictions, with gold",
        "the publisher's terms, at https://github.com/mpoemsl/circe",
        "Pömsl and Lyapin (2020), CIRCE at SemEval-2020 Task 1",
        _circe_predictions(),
    ),
    "glove": Source(
        "Twitter GloVe vectors (1.5 GB)",
        "the publisher's terms, at https://nlp.stanford.edu/projects/glove/",
        "Pennington et al. (2014), GloVe: Global Vectors for Word Representation",
        [Download("https://huggingface.co/stanfordnlp/glove/resolve/main/glove.twitter.27B.zip", members="(.+)")],
    ),
    "nltk_data": Source(
        "NLTK's English POS tagger",
        "the publisher's terms, at https://github.com/nltk/nltk_data",
        "Bird, Klein and Loper (2009), Natural Language Processing with Python",
        [Download(f"{_NLTK}/taggers/averaged_perceptron_tagger_eng.zip", to=r"taggers/\1", members="(.+)")],
    ),
}
