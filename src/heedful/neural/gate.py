"""The write's gate: from hidden states to a kind for each sentence."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

SHARPNESS = 10.0


class Gate(nn.Module):
    """Asks whether the instruction names a sentence's topic, then what it wants done with the sentence."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.salience = nn.Linear(width, 2)
        self.named = nn.Linear(2 * width, 1)
        self.likeness = nn.Parameter(torch.tensor(1.0))
        self.context = nn.Linear(3 * width, 64)
        self.if_named = nn.Linear(64, 4)
        self.otherwise = nn.Linear(64, 4)
        for layer in (self.salience, self.named, self.if_named, self.otherwise):
            nn.init.zeros_(layer.weight)

    def forward(self, hidden: Tensor, words: Tensor, instruction: Tensor, sentences: Tensor) -> Tensor:
        """Logits [sentences, 5]: four kinds, then whether the topic is named.

        `hidden` and `words` (centred embeddings) are [tokens, width]. `instruction` and `sentences` are
        [sentences, tokens], true at the tokens of each sentence's instruction and at its own.
        """
        hidden = F.layer_norm(hidden, hidden.shape[-1:]) / 2
        order = torch.arange(len(hidden), device=hidden.device)
        mean = sentences.float() @ hidden / sentences.sum(1, keepdim=True)
        sentence = torch.cat([mean, hidden[(sentences * order).argmax(1)]], 1)
        request = instruction.float() @ hidden / instruction.sum(1, keepdim=True)

        # The likeness of the closest salient words needs no training to carry over to a new topic.
        words = F.normalize(words, dim=1)
        salience = self.salience(hidden)
        asked = salience[:, 0].masked_fill(~instruction, -torch.inf).softmax(1)
        said = salience[:, 1].masked_fill(~sentences, -torch.inf).softmax(1)
        likeness = ((asked @ (SHARPNESS * words @ words.T).exp()) * said).sum(1, keepdim=True).log()

        named = self.named(sentence) + self.likeness * (likeness - 2)
        context = F.gelu(self.context(torch.cat([sentence, request], 1)))
        kinds = torch.logaddexp(
            F.logsigmoid(named) + self.if_named(context).log_softmax(1),
            F.logsigmoid(-named) + self.otherwise(context).log_softmax(1),
        )
        return torch.cat([kinds, named], 1)
