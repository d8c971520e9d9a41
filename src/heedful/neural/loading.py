"""A network from a backbone and a file of adapters, and the way back to such a file."""

import hashlib
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from heedful.errors import ModelError
from heedful.models import hub
from heedful.models.catalog import WEIGHTS
from heedful.neural.network import Network
from heedful.text import files

BACKBONE = "HuggingFaceTB/SmolLM2-135M-Instruct"
# A saved bank means something only to a read that was trained on its write, so the write in this file never changes.
SHIPPED = WEIGHTS / "neural-2.safetensors"


def untrained(backbone: str, rank: int = 16, device: str | None = None, every_layer: bool = False) -> Network:
    hub.folder(backbone)  # A wrong name fails here, before the slow import.
    from transformers import AutoModelForCausalLM, AutoTokenizer

    device = device or hub.device()
    model = hub.load(AutoModelForCausalLM, backbone, dtype="auto" if "cuda" in device else torch.float32)
    return Network(model.to(device), hub.load(AutoTokenizer, backbone), rank, every_layer)


def trained(backbone: str | None, adapters: Path) -> Network:
    """Without a `backbone`, the one that the adapters name."""
    try:
        with safe_open(adapters, "pt") as file:
            about, weights = file.metadata() or {}, {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        name, made_for, rank = about["backbone"], about["fingerprint"], len(weights["read.0.mlp.down"])
    except (OSError, SafetensorError, KeyError) as error:
        raise ModelError(
            f"{adapters} can't be read as adapters from `heedful lab run neural-train`."
        ) from error
    network = untrained(backbone or name, rank)
    if backbone_fingerprint(network) != made_for:
        raise ModelError(
            f"These adapters were trained for {name}, and {backbone or 'the copy here'} is another model. "
            "Train some with `heedful lab run neural-train --set backbone=NAME`."
        )
    if any(name.startswith("find.") for name in weights):
        network.adapters.add_find()
    try:
        network.adapters.load_state_dict(_current(network, weights))
    except RuntimeError as error:
        raise ModelError(
            f"{adapters} doesn't hold the weights that this version needs. "
            "Train them again with `heedful lab run neural-train`, in a new --out folder."
        ) from error
    return network.requires_grad_(False)


def _current(network: Network, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """A file from the first release has a gate, and no focus. An untrained focus leaves its read as it was."""
    kept = {name: one for name, one in weights.items() if not name.startswith("gate.")}
    return network.adapters.focus.state_dict(prefix="focus.") | kept


def shared(backbone: str | None = None, adapters: Path = SHIPPED) -> Network:
    """One for the process, until the file changes."""
    return _shared(backbone, adapters, adapters.stat().st_mtime_ns)


@hub.once
def _shared(backbone: str | None, adapters: Path, changed: int) -> Network:
    return trained(backbone, adapters)


def save_adapters(network: Network, backbone: str, path: Path) -> None:
    weights = {key: value.half().cpu() for key, value in network.adapters.state_dict().items()}
    with files.replacing(path) as file:
        file.write(save(weights, {"backbone": backbone, "fingerprint": backbone_fingerprint(network)}))


def backbone_fingerprint(network: Network) -> str:
    """Of the shape and first numbers of each matrix, rounded so that the type it was loaded in is no matter."""
    return _fingerprint([one for one in network.backbone.parameters() if one.dim() == 2])


def write_fingerprint(network: Network) -> str:
    """Of all that slots depend on, so a read that is trained further still opens their banks."""
    return _of_adapters(network, "marks", "write.")


def first_fingerprint(network: Network) -> str:
    """What the first release's banks know their adapters by."""
    return _of_adapters(network, "marks", "openness", "read.", "write.")


def _of_adapters(network: Network, *parts: str) -> str:
    weights = sorted(network.adapters.state_dict().items())
    return _fingerprint([one for name, one in weights if name.startswith(parts)])


def _fingerprint(tensors: list[Tensor]) -> str:
    digest = hashlib.sha256()
    for tensor in tensors:
        digest.update(str(list(tensor.shape)).encode())
        digest.update(tensor.detach().flatten()[:256].bfloat16().float().cpu().numpy().tobytes())
    return digest.hexdigest()[:32]
