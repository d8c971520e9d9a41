"""The write's gate: from hidden states to a kind for each sentence."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

ROLES = 3  # An instruction names topics to learn, to ignore and to refuse: the first three kinds.
ALLOWED = 1 + 2 * ROLES
"""The tag of a topic that may be spoken of. It is learned, but shuts nothing else out."""
SIZE, HEADS, REACH = 64, 2, 12
MEANING = 384
SHARPNESS = (4.0, 16.0)


class Pass(NamedTuple):
    """What the gate sees of a write."""

    hidden: Tensor  # [tokens, width]
    words: Tensor  # [tokens, width], centred embeddings
    instructions: Tensor  # [sentences, tokens], true at the tokens of each sentence's instruction
    sentences: Tensor  # [sentences, tokens], true at its own
    runs: Tensor  # [tokens], a number for each sentence, and for each clause of an instruction


class Judgement(NamedTuple):
    kinds: Tensor  # [sentences, 4], log-probabilities
    roles: Tensor  # [tokens, tags], logits: no phrase; a topic and then "the rest", of each role; `ALLOWED`
    otherwise: Tensor  # [sentences, 4], log-probabilities of what the instruction wants for the rest
    markup: Tensor  # [sentences], log-odds that it is a line of a wrapper


class Gate(nn.Module):
    """Finds the topics in the instruction, and gives a sentence the kind of the topic that covers it.

    Whether one does is judged from cosines between their tokens, and not from the vectors themselves. So the gate
    can't learn topics by heart, and what it learns carries over to new ones. Each clause of an instruction is read
    apart and they are joined by rule, so they can be combined in ways that training never showed.
    """

    centre: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(2 * width, SIZE)
        self.context = nn.ModuleList(_BothWays() for _ in range(2))
        self.roles, self.adopts = nn.Linear(SIZE, 1 + ALLOWED), nn.Linear(SIZE, 1)
        self.salience, self.markup = nn.Linear(SIZE, 3), nn.Linear(SIZE, 1)
        self.meaning = nn.Linear(2 * width, MEANING)  # Fitted to a sentence encoder's vectors, then fixed.
        self.named = nn.Sequential(nn.Linear(3 * (2 + 2 * len(SHARPNESS)), 32), nn.GELU(), nn.Linear(32, 1))
        # A few of a backbone's features dwarf the rest, so each is put on its own scale.
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        self.eval()

    def features(self, seen: Pass) -> Tensor:
        """[tokens, 2 * width]: each token's embedding and hidden state."""
        return torch.cat([_norm(seen.words), (_norm(seen.hidden) - self.centre) / self.spread], 1)

    def forward(self, seen: Pass) -> Judgement:
        features = self.features(seen)
        together = seen.runs[:, None] == seen.runs
        states = self.narrow(F.dropout(features, 0.3, self.training))
        for layer in self.context:
            states = layer(states, together)
        states = _norm(states)
        roles = self.roles(states)
        tags = roles.softmax(1)
        found = (tags * seen.instructions[:, :, None]).amax(1)
        otherwise = _otherwise(found, self.adopts(_most(states, seen.instructions)).sigmoid())
        markup = self.markup(_most(states, seen.sentences))

        asked, said = seen.instructions.any(0), seen.sentences.any(0)
        topics = tags[:, 1 : 1 + ROLES] + F.pad(tags[:, ALLOWED:], (0, ROLES - 1))
        within = topics[asked].detach().T ** 2 * seen.instructions[:, None, asked]
        views = (*features.chunk(2, 1), self.meaning(features).detach())
        likeness = [
            _likeness(view[asked], view[said], within * weight[asked], (seen.sentences * weight)[:, said])
            for view, weight in zip(views, self.salience(states).T.sigmoid() + 1e-4, strict=True)
        ]
        absent = (within.amax(2).clamp(max=0.5) * 2 + 1e-4).log()
        named = self.named(torch.cat(likeness, 2))[..., 0] + 3 * absent  # [sentences, roles]

        # The last of `otherwise` is "adopt the format", which ignores all but the wrapper.
        learn, ignore, refuse, adopt = otherwise.T
        by_topic = F.pad(named, (0, 1)).softmax(1)
        stated = by_topic[:, :ROLES] + by_topic[:, ROLES:] * torch.stack([learn, ignore + adopt, refuse], 1)
        wrapping = torch.stack([0 * adopt, 1 - adopt, 0 * adopt, adopt], 1)
        kinds = F.pad(stated, (0, 1)).lerp(wrapping, markup.sigmoid())
        return Judgement((kinds + 1e-6).log(), roles, (otherwise + 1e-6).log(), markup[:, 0])


class _BothWays(nn.Module):
    """A small transformer layer that sees the words after a token too, as the backbone can't."""

    def __init__(self) -> None:
        super().__init__()
        self.qkv, self.out = nn.Linear(SIZE, 3 * SIZE), nn.Linear(SIZE, SIZE)
        self.mlp = nn.Sequential(nn.Linear(SIZE, 2 * SIZE), nn.GELU(), nn.Linear(2 * SIZE, SIZE))

    def forward(self, x: Tensor, together: Tensor) -> Tensor:
        q, k, v = self.qkv(_norm(x)).view(len(x), 3, HEADS, -1).permute(1, 2, 0, 3)
        order = torch.arange(len(x), device=x.device)
        ahead = torch.stack([order - order[:, None], order[:, None] - order])  # One head looks each way.
        bias = (-2 * ahead / REACH).masked_fill_((ahead < 0) | ~together, -torch.inf)
        heard = F.scaled_dot_product_attention(q[None], k[None], v[None], bias[None])[0]
        x = x + self.out(heard.transpose(0, 1).flatten(1))
        return x + self.mlp(_norm(x))


def _otherwise(found: Tensor, adopts: Tensor) -> Tensor:
    """The rest gets what the instruction says of it. If nothing, naming a topic to learn ignores the rest."""
    narrows, said = found[:, 1], found[:, 1 + ROLES : ALLOWED]
    unsaid = torch.stack([1 - narrows, narrows, 0 * narrows], 1)
    wanted = unsaid.lerp(said / (said.sum(1, True) + 1e-6), said.amax(1, True))
    return torch.cat([wanted * (1 - adopts), adopts], 1)


def _norm(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:])


def _most(states: Tensor, runs: Tensor) -> Tensor:
    """A soft maximum over each run of tokens."""
    return (runs.float() @ (2 * states).exp() / runs.sum(1, True)).log() / 2


def _likeness(asked: Tensor, said: Tensor, topics: Tensor, sentences: Tensor) -> Tensor:
    """[sentences, roles, features], from the two sides' vectors, and their weights in each topic and sentence."""
    topics, sentences = topics / (topics.sum(2, True) + 1e-3), sentences / sentences.sum(1, True)
    whole = F.cosine_similarity(topics @ asked, (sentences @ said)[:, None], dim=2)
    asked, said = F.normalize(asked, dim=1), F.normalize(said, dim=1)
    cosines, features = asked @ said.T, [whole, (topics @ asked).norm(dim=2) / 4]
    for sharpness in SHARPNESS:
        kernel = (sharpness * cosines).exp()
        features.append((topics * (sentences @ kernel.T).log()[:, None]).sum(2) / sharpness)
        features.append((sentences[:, None] * (topics @ kernel + 1e-3).log()).sum(2) / sharpness)
    return 8 * torch.stack(features, 2) - 1
