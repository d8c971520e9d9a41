"""A gate for the benchmark's write: from an instruction and a line to the line's kind.

It has no rules. Nothing cuts an instruction into clauses, and a wrapper's ends are lines like any other.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from heedful.models.catalog import MINILM
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.models.runtime import Model
from heedful.neural.slots import Kind
from heedful.neural.text import Line, Sentence

ROLES = 3  # An instruction names topics to learn, to ignore and to refuse: the first three kinds.
SIZE, HEADS, REACH, WIDTH = 64, 4, 8, 384


class Words(NamedTuple):
    vectors: Tensor  # [texts, words, 2, width]: a frozen encoder's, of each word alone and in its text
    real: Tensor  # [texts, words], false in the padding


class Lexicon:
    """Encodes each text, and each word, once."""

    def __init__(self) -> None:
        self._model = Model(MINILM)
        self._texts: dict[str, Tensor] = {}
        self._words: dict[str, np.ndarray] = {}

    def add(self, texts: Iterable[str]) -> None:
        new = sorted({text for text in texts if text not in self._texts}, key=lambda text: (len(text), text))
        encodings = self._model.tokens(new, 256)
        for text, encoding, states in zip(new, encodings, self._model.states(encodings), strict=True):
            numbered = [(word, at) for at, word in enumerate(encoding.word_ids) if word is not None]
            places = [[at for _, at in some] for _, some in groupby(numbered, lambda pair: pair[0])]
            words = [text[encoding.offsets[at[0]][0] : encoding.offsets[at[-1]][1]].lower() for at in places]
            if unseen := sorted(set(words) - self._words.keys()):
                self._words |= zip(unseen, open_encoder(DEFAULT_ENCODER).encode(unseen), strict=True)
            views = [(self._words[word], states[at].mean(0)) for word, at in zip(words, places, strict=True)]
            self._texts[text] = F.normalize(torch.from_numpy(np.array(views)), dim=2).half()

    def words(self, texts: Sequence[str]) -> Words:
        self.add(texts)
        vectors = pad_sequence([self._texts[text] for text in texts], batch_first=True).float()
        return Words(vectors, vectors[:, :, 0].any(2))


class Gate(nn.Module):
    """Gives each word of an instruction a role, and a line the role of the words that it is most like.

    Likeness is judged from cosines, and not from the vectors themselves. So what the gate learns of its
    training topics carries over to new ones. Untrained, it lets every line be learned.
    """

    def __init__(self) -> None:
        super().__init__()
        self.asked, self.said = _Context(3), _Context(1)
        self.roles, self.salience = nn.Linear(SIZE, 1 + ROLES), nn.Linear(SIZE, 1)
        self.metric = nn.Linear(
            2 * WIDTH, 2 * SIZE, bias=False
        )  # A third view of a word, the same for both sides.
        self.like = nn.Sequential(nn.Linear(6, 24), nn.GELU(), nn.Linear(24, 1))
        self.named = nn.Sequential(nn.Linear(4, 16), nn.GELU(), nn.Linear(16, 1))
        self.otherwise = nn.Linear(
            SIZE, ROLES + 4
        )  # For lines that no word is like, and for those set apart.
        self.apart = nn.Linear(SIZE, 1)  # Whether a line is of a sort that topics don't bear on.
        with torch.no_grad():
            self.otherwise.weight.zero_()
            self.otherwise.bias[[Kind.LEARN, ROLES + Kind.LEARN]] = 1.0
        self.eval()

    def forward(self, instructions: Words, lines: Words, owners: Tensor) -> Tensor:
        """[lines, 4], the log-probability of each kind. `owners` has each line's instruction."""
        asked, said = self.asked(instructions), self.said(lines)
        roles = self.roles(asked).log_softmax(2)[:, :, 1:].masked_fill(~instructions.real[..., None], -1e4)
        salience = self.salience(said).masked_fill(~lines.real[..., None], -1e4).softmax(1)
        by_word, by_phrase, each = [], [], torch.arange(len(owners))
        for words, own in zip(self._views(instructions), self._views(lines), strict=True):
            gist, mean = F.normalize((salience * own).sum(1), dim=1), own.sum(1) / lines.real.sum(1, True)
            by_word += [(words @ one.T)[owners, :, each] for one in (gist, mean)]
            phrases = F.normalize(roles.exp().mT @ words, dim=2)  # [instructions, roles, width]
            by_phrase.append((phrases @ gist.T)[owners, :, each])
        cosines = 10 * torch.stack(by_word, 2) - 3  # [lines, an instruction's words, views]
        best = (self.like(cosines) + cosines[..., ::2].mean(2, True) - 2 + roles[owners]).logsumexp(1)
        both = torch.stack(
            [best.clamp(min=-10) / 2, *(10 * one - 3 for one in by_phrase)], 2
        )  # [lines, roles, 4]
        named = F.pad(best + self.named(both)[..., 0] - 1, (0, 1)).softmax(1)
        rest, set_apart = self.otherwise(_most(asked, instructions.real))[owners].split([ROLES, 4], 1)
        by_topic = named[:, :ROLES] + named[:, ROLES:] * rest.softmax(1)
        apart = (self.apart(_most(said, lines.real)) - 2).sigmoid()
        return (F.pad(by_topic, (0, 1)).lerp(set_apart.softmax(1), apart) + 1e-6).log()

    def _views(self, words: Words) -> list[Tensor]:
        return [*words.vectors.unbind(2), F.normalize(self.metric(words.vectors.flatten(2)), dim=2)]

    @torch.no_grad()
    def steered(self, lexicon: Lexicon, document: str, instruction: str | None) -> list[Line]:
        """Of a document's format lines, the first opens a reply and the others close it."""
        texts, lines = document.splitlines(), list[Line]()
        owners = torch.zeros(len(texts), dtype=torch.long)
        kinds = self(
            lexicon.words([instruction or "Learn everything."]), lexicon.words(texts), owners
        ).argmax(1)
        closes = (kinds == Kind.FORMAT) & ((kinds == Kind.FORMAT).cumsum(0) > 1)
        for text, kind in zip(texts, kinds.masked_fill(closes, Kind.FORMAT_END).tolist(), strict=True):
            lines.append([Sentence(text, Kind(kind))])
        return lines


class _Context(nn.Module):
    """A small transformer in which half the heads look back and half ahead, each most at the nearest words."""

    def __init__(self, depth: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(2 * WIDTH, SIZE)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(SIZE, HEADS, 2 * SIZE, 0.0, _gelu, batch_first=True, norm_first=True)
            for _ in range(depth)
        )

    def forward(self, words: Words) -> Tensor:
        x = F.dropout1d(self.narrow(words.vectors.flatten(2)) * WIDTH**0.5, 0.08, self.training)
        order = torch.arange(x.shape[1])
        ahead = torch.stack([order - order[:, None], order[:, None] - order])
        distances = torch.cat([4 * ahead, ahead]) / REACH
        hidden = (distances < 0) | (~words.real[:, None, None] & (distances > 0))
        bias = torch.where(hidden, -1e4, -distances).flatten(0, 1)
        for layer in self.layers:
            x = layer(x, bias)
        return F.layer_norm(x, [SIZE])


def _gelu(x: Tensor) -> Tensor:
    """Given its own, torch's layer takes a fast path that reads the bias as a mask."""
    return F.gelu(x)


def _most(states: Tensor, real: Tensor) -> Tensor:
    """A soft maximum over each text's words."""
    return (2 * states).masked_fill(~real[..., None], -1e4).logsumexp(1) / 2 - 2
