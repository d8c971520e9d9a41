import numpy as np
import pytest
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Pooling

from heedful.models import hub
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder

TEXTS = ["The gate code is 4471.", "Ana moved to Porto in May, and started at the hospital.", "日本語"]


@pytest.fixture
def original():
    return SentenceTransformer(str(hub.folder(DEFAULT_ENCODER)))


def test_the_built_in_encoder_gives_the_publishers_vectors(original):
    cosines = (open_encoder(DEFAULT_ENCODER).encode(TEXTS) * original.encode(TEXTS)).sum(1)
    assert cosines.min() > 0.998


def test_text_past_the_window_is_read_too():
    start = "Nothing much happened that day. " * 60
    plain, told, topic = open_encoder(DEFAULT_ENCODER).encode(
        [start, start + "Volcanoes erupt. " * 40, "volcano"]
    )
    assert told @ topic > plain @ topic + 0.05


def test_a_chosen_encoder_keeps_its_pooling_modules_and_prompts(original, tmp_path):
    modules = [original[0], Pooling(384, "cls"), Dense(384, 48)]
    model = SentenceTransformer(modules=modules, prompts={"query": "query: ", "document": "passage: "})
    model.save(str(tmp_path))
    chosen = open_encoder(str(tmp_path))
    assert chosen.width == 48
    for questions, prompt in ((True, "query: "), (False, "passage: ")):
        wanted = model.encode([prompt + text for text in TEXTS], normalize_embeddings=True)
        np.testing.assert_allclose(chosen.encode(TEXTS, questions), wanted, atol=1e-4)
