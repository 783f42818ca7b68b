import numpy as np
import tiny

from raysem.pairs.bi_encoder import BiEncoder
from raysem.pairs.ensemble import Ensemble
from raysem.pairs.lexicon import Lexicon
from raysem.pairs.settings import PairSettings
from raysem.pipeline.pairs.results import predict
from raysem.pipeline.stages import Job


def test_a_constant_model_is_called_one(encoder, tmp_path):
    pairs, lexicon = tiny.pairs(tiny.WORDS[:3]), Lexicon(tmp_path / "none")
    models = {name: BiEncoder(encoder, PairSettings(architecture="bi"), {}) for name in ("flat", "fitted")}
    models["fitted"].calibrate(models["fitted"].prepare(pairs, lexicon), [pair.label for pair in pairs])
    Ensemble.save(tmp_path / "model", models.items(), lexicon)
    job = Job(tmp_path, lambda: "cpu", None, None)
    (note,) = predict(job, pairs, lambda own: np.zeros(len(own)), "out.tsv", "", False).notes
    assert note.kind == "warning" and "flat is constant: it answers 0 for all 24" in note.text
