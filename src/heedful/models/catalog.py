"""The pretrained models that Heedful is built on, each pinned to a commit.

To add one to the runtime, pin it, describe it below, and run `make graphs`.
"""

from dataclasses import dataclass
from pathlib import Path

WEIGHTS = Path(__file__).parent / "weights"
GRAPHS = Path(__file__).parent / "graphs"

COMMITS = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0": "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
    "MoritzLaurer/deberta-v3-large-zeroshot-v2.0": "cf44676c28ba7312e5c5f8f8d2c22b3e0c9cdae2",
    "google/flan-t5-base": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
}


@dataclass(frozen=True)
class Base:
    """A BERT or DeBERTa-v3 from the hub, and how the runtime runs it."""

    label: str
    """Names its graphs, which models of one shape share."""
    name: str
    reach: int = 0
    """For DeBERTa, at most 128: tokens that are further apart look this far apart."""
    layers: int | None = None
    """Run only the first so many."""
    small: bool = False
    """Its steps are too short to share among cores, so each core takes a batch of its own."""

    def graph(self, precision: str) -> Path:
        return GRAPHS / f"{self.label}.{precision}.onnx"


MINILM = Base("minilm", "sentence-transformers/all-MiniLM-L6-v2", small=True)
MS_MARCO = Base("minilm", "cross-encoder/ms-marco-MiniLM-L6-v2", small=True)
DEBERTA_BASE = Base("deberta-base", "MoritzLaurer/deberta-v3-base-zeroshot-v2.0", reach=64, layers=10)
"""Its last two layers serve its own task, and a delta learns to tag much faster without them."""
BASES = (MINILM, MS_MARCO, DEBERTA_BASE)
