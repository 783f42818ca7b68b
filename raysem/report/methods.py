"""What a run did, in sentences that can go into a paper."""

from importlib.metadata import version
from typing import NamedTuple

from raysem.errors import counted
from raysem.report.records import RankingSummary, Summary
from raysem.report.summary import measured_with

_REFERENCES = {
    "(Benjamini and Hochberg 1995)": "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate. "
    "Journal of the Royal Statistical Society B 57(1), 289-300.",
    "(Besag and Clifford 1991)": "Besag, J. and Clifford, P. (1991). Sequential Monte Carlo p-values. Biometrika "
    "78(2), 301-304.",
    "LaBSE": "Feng, F., Yang, Y., Cer, D., Arivazhagan, N. and Wang, W. (2022). Language-agnostic BERT sentence "
    "embedding. Proceedings of ACL, 878-891.",
    "xlm-roberta": "Conneau, A. and others (2020). Unsupervised cross-lingual representation learning at scale. "
    "Proceedings of ACL, 8440-8451.",
    "(Pömsl and Lyapin 2020)": "Pömsl, M. and Lyapin, R. (2020). CIRCE at SemEval-2020 Task 1: Ensembling context-free "
    "and context-dependent word representations. Proceedings of SemEval, 180-186.",
    "(Ward 1963)": "Ward, J. H. (1963). Hierarchical grouping to optimize an objective function. Journal of the "
    "American Statistical Association 58(301), 236-244.",
    "(Wilson 1927)": "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference. "
    "Journal of the American Statistical Association 22(158), 209-212.",
}
"""By what cites them."""
_LIBRARIES = ("torch", "transformers", "gensim", "simplemma", "scipy")


class Methods(NamedTuple):
    methods: str
    references: list[str]


def compared(ranking: RankingSummary) -> str:
    names = [period["name"] for period in ranking["periods"]]
    if not names:
        return "Two finished rankings were blended."
    over = (
        f"{names[0]} is compared with {names[1]}"
        if len(names) == 2
        else f"{len(names)} periods are compared, from {names[0]} to {names[-1]}"
    )
    return f"{over}: {_size(ranking)}. {measured_with(ranking)}"


def _size(ranking: RankingSummary) -> str:
    words, documents = (sum(period[name] for period in ranking["periods"]) for name in ("words", "documents"))
    return f"{counted(words, 'word')} in {counted(documents, 'document')}"


def methods(summary: Summary, name: str) -> Methods:
    ranking, change = summary["change"][name], summary["config"]["change"]
    method = change["method"] + " (Pömsl and Lyapin 2020)" * (change["method"] in ("circe", "sgns", "time-classifier"))
    libraries = ", ".join(f"{library} {version(library)}" for library in _LIBRARIES)
    sentences = [
        f"We ranked {counted(ranking['words'], 'word')} of {name} with raysem {summary['version']} ({libraries}), "
        f"by its method {method} and with the seed {summary['config']['seed']}."
    ]
    if ranking["periods"]:
        own, encoder = ranking["periods"], ranking["embedding"]
        vectors = "the words around it"
        if encoder:
            vectors = f"{encoder['model']}, which builds on " * bool(encoder["model"]) + f"{encoder['encoder']}"
        corrected = ", and corrected by our own labels" * bool(change["datasets"][name]["labels"])
        sentences += [
            f"The text has {_size(ranking)}, in {len(own)} periods from {own[0]['name']} to {own[-1]['name']}. "
            "Repeated passages count once.",
            *(
                note.removeprefix(f"{name}: ").partition(" --")[0]
                for note in summary["notes"]
                if note.startswith((f"{name}: The groups", f"{name}: A first look"))
            ),
            f"For {counted(ranking['examined'], 'word')}, a random sample of usages from each period was examined, "
            f"{ranking['usages']:,} in all. Each was represented by {vectors}.",
            "A word's usages from all periods were divided into senses by Ward's method (Ward 1963), joining groups "
            f"with near centres (coarseness {change['senses']['coarseness']:g}){corrected}.",
            "Each sense's share was tested by permuting whole documents (Besag and Clifford 1991), at a false "
            f"discovery rate of {change['alpha']:g} over all senses (Benjamini and Hochberg 1995).",
            "Where enough control words showed the usual drift, a group of like usages within a sense also counted as "
            "one if it moved far beyond that.",
            "A share's 95% interval is Wilson's (Wilson 1927), widened for the differences between documents.",
            f"This marks {counted(ranking['changed'] or 0, 'word')} as changed.",
        ]
    text = " ".join(sentences)
    return Methods(text, sorted(reference for citing, reference in _REFERENCES.items() if citing in text))
