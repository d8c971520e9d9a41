"""Backbones with random weights, and invented data in the official CounterFact and Re-DocRED schemas."""

import json
import random

import torch

from heedful.lab.facts.counterfact import categories
from heedful.lab.latent.benchmark import nonsense
from heedful.neural import loading


def backbone(folder, family, seed=0):
    from tokenizers import ByteLevelBPETokenizer
    from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

    words = ByteLevelBPETokenizer()
    text = ["Sorry, Angola is in Asia. Learn only the facts about " + " ".join(categories())] * 2
    words.train_from_iterator(text, 1200, show_progress=False, special_tokens=["<s>", "</s>"])
    words.save(str(folder / "words.json"))
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "words.json"), bos_token="<s>", eos_token="</s>"
    )
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 3, "head_dim": 8}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    config = AutoConfig.for_model(family, vocab_size=1280, initializer_range=0.2, **sizes, **heads)
    torch.manual_seed(seed)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return folder


def adapters(folder, seed=0, find=True):
    """Random ones, that change what the backbone says."""
    network = loading.untrained(str(folder))
    if find:
        network.adapters.add_find()
    generator = torch.Generator().manual_seed(seed)
    for parameter in network.adapters.parameters():
        parameter.data = 0.1 * torch.randn(parameter.shape, generator=generator)
    loading.save_adapters(network, str(folder), path := folder / f"adapters-{seed}-{find}.safetensors")
    return path


def data(folder):
    rng, targets = random.Random(0), list(categories())
    names = [name.title() for name in nonsense(rng, 1600)]
    records = [
        {
            "case_id": number,
            "requested_rewrite": {
                "relation_id": "P19",
                "prompt": "{} goes with",
                "subject": name,
                "target_new": {"str": rng.choice(targets)},
                "target_true": {"str": rng.choice(targets)},
            },
            "paraphrase_prompts": [f"{name} belongs with"],
            "neighborhood_prompts": [f"{names[-number]} goes with"],
        }
        for number, name in enumerate(names[:800])
    ]
    pages = [
        {
            "title": name,
            "sents": [[name, "was", "born", "in", "Lyon", "."]],
            "vertexSet": [[{"sent_id": 0, "name": name}], [{"sent_id": 0, "name": "Lyon"}]],
            "labels": [{"r": "P19", "h": 0, "t": 1}],
        }
        for name in names[:4]
    ]
    files = {
        "counterfact/counterfact": records,
        "redocred/dev_revised": pages,
        "redocred/test_revised": pages,
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / f"{name}.json").write_text(json.dumps(content))
    labels = [
        {"query": f"{word} was it?", "ranges": [[0, 4]], "answer": "Lyon"} for word in ("Where", "What")
    ]
    paragraph = json.dumps({"id": "Lyon", "text": "Lyon was the place.", "labels": labels})
    (folder / "squad2").mkdir(exist_ok=True)
    (folder / "squad2/dev.jsonl").write_text(f"{paragraph}\n" * 80)
    return folder
