"""Answers with a model on this machine: an encoder-decoder such as Flan-T5, or a chat model."""

import threading
from collections.abc import Sequence
from typing import Any

from heedful.models import hub
from heedful.readers.base import Reader, cited, dated
from heedful.readers.quote import QuoteReader
from heedful.records import Evidence

DEFAULT_MODEL = "google/flan-t5-base"
LONGEST_ANSWER = 64
"""In tokens."""


@hub.once
def _open(name: str) -> tuple[Any, Any, threading.Lock]:
    hub.folder(name)
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

    kind = AutoModelForSeq2SeqLM if hub.load(AutoConfig, name).is_encoder_decoder else AutoModelForCausalLM
    model = hub.load(kind, name, dtype="auto" if hub.device() == "cuda" else torch.float32)
    return hub.load(AutoTokenizer, name), model.to(hub.device()).eval(), threading.Lock()


class LocalReader(Reader):
    def __init__(self, name: str) -> None:
        self._name = name

    def read(self, question: str, evidence: Sequence[Evidence], tone: Sequence[str] = ()) -> str | None:
        import torch

        tokenizer, model, lock = _open(self._name)
        notes = "\n".join(dated(evidence, map(cited, evidence)))[:3000]
        prompt = f"{notes}\n\nFrom the text above, answer this question: {question}"
        if tone:
            prompt = "Write in the tone of these examples:\n" + "\n".join(tone) + f"\n\nText:\n{prompt}"
        with lock, torch.inference_mode():
            if chats := bool(tokenizer.chat_template):
                turns = [{"role": "user", "content": prompt}]
                prompt = tokenizer.apply_chat_template(turns, add_generation_prompt=True, tokenize=False)
            elif not model.config.is_encoder_decoder:
                prompt += "\nAnswer:"
            inputs = tokenizer(prompt, return_tensors="pt", add_special_tokens=not chats, verbose=False)
            inputs = {name: inputs[name].to(model.device) for name in ("input_ids", "attention_mask")}
            padding = tokenizer.eos_token_id if tokenizer.pad_token_id is None else tokenizer.pad_token_id
            tokens = model.generate(
                **inputs, max_new_tokens=LONGEST_ANSWER, do_sample=False, pad_token_id=padding
            )[0]
            tokens = tokens if model.config.is_encoder_decoder else tokens[inputs["input_ids"].shape[1] :]
            answer = tokenizer.decode(tokens, skip_special_tokens=True).strip()
        # A model that can't spell the answer's characters would leave holes in it.
        if not answer or (model.config.is_encoder_decoder and tokenizer.unk_token_id in tokens.tolist()):
            return QuoteReader().read(question, evidence)
        return answer if chats else answer.partition("\n")[0]
