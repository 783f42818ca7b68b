import pytest
from hypothesis import given
from hypothesis import strategies as st

from raysem.config.search import Range
from raysem.errors import InputError
from raysem.pipeline.searches import Search
from raysem.sweep.ledger.records import Ledger
from raysem.sweep.ledger.trials import OpenTrial, missing

SPACE = {"lr_encoder": Range(low=1e-6, high=1e-4, log=True), "epochs": Range(low=1, high=9)}
SPACE["experts"] = Range(choices=[["pos"], ["pos", "word"]])
SEARCH = Search("pairs/base", 3, SPACE, seed=0, prune_after=1, whole={"epochs"})


def run_missing(path):
    ledger = Ledger(path)
    ledger.begin("a", {"seed": 0})
    for number in missing(SEARCH, ledger):
        trial = OpenTrial(SEARCH, ledger, number)
        trial.record([{"step": 5, "score": 0.1}, {"step": 9, "score": number}], "score")
        trial.finish("complete", number)
    return [
        (trial.state, trial.score, trial.history, list(trial.params)) for trial in Ledger(path).trials("pairs/base")
    ]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    path = tmp_path_factory.mktemp("ledger") / "whole.jsonl"
    return path, run_missing(path)


@pytest.mark.filterwarnings("ignore:The reported value is ignored")
@given(st.floats(0, 1))
def test_a_journal_cut_at_any_byte_resumes_to_the_same_trials(whole, share):
    path, expected = whole
    content = path.read_bytes()
    (cut := path.with_name("cut.jsonl")).write_bytes(content[: int(share * len(content))])
    drawn = {trial.number: trial.params for trial in Ledger(cut).trials("pairs/base") if trial.params}
    assert run_missing(cut) == expected
    assert all(Ledger(cut).trials("pairs/base")[number].params == params for number, params in drawn.items())


def test_any_setting_can_be_searched_and_no_trial_repeats_another(whole):
    params = [trial.params for trial in Ledger(whole[0]).trials("pairs/base")]
    assert len({own["lr_encoder"] for own in params}) == 3
    assert all(isinstance(own["epochs"], int) and own["experts"][0] == "pos" for own in params)


def test_early_stopping_remembers_earlier_launches(whole, tmp_path):
    (tmp_path / "ledger").write_bytes(whole[0].read_bytes())
    ledger = Ledger(tmp_path / "ledger")
    for number, score, pruned in ((3, 0.05, True), (4, 0.2, False)):
        (trial := OpenTrial(SEARCH, ledger, number)).record([{"step": 7, "score": score}], "score")
        assert trial.should_prune() == pruned


def test_a_ledger_from_a_later_release_is_refused(whole, tmp_path):
    (tmp_path / "ledger").write_text(whole[0].read_text().replace('"format":2', '"format":3'))
    with pytest.raises(InputError, match="format version 3"):
        Ledger(tmp_path / "ledger")


def test_a_weight_that_a_ledger_of_format_1_lacks_was_0(tmp_path):
    (ledger := Ledger(tmp_path / "ledger")).begin("a", {"change.weights.apd": 1})
    ledger.begin("a", {"change.weights.apd": 1, "change.weights.prt": 0, "change.later": 5})
    with pytest.raises(InputError, match=r"change\.weights\.prt: was 0, is 1"):
        ledger.begin("a", {"change.weights.apd": 1, "change.weights.prt": 1})


def test_a_search_whose_objective_changed_gets_a_study_of_its_own(tmp_path):
    studies = [Ledger(tmp_path / "ledger").study_for("theta/a", key) for key in "xxyx"]
    assert studies == ["theta/a", "theta/a", "theta/a/2", "theta/a"]
