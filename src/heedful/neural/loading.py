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
# A saved bank means something only to the adapters that wrote it, so only the gate in this file may ever change.
SHIPPED = WEIGHTS / "neural-1.safetensors"


def untrained(backbone: str, rank: int = 16, device: str | None = None) -> Network:
    hub.folder(backbone)  # A wrong name fails here, before the slow import.
    from transformers import AutoModelForCausalLM, AutoTokenizer

    device = device or hub.device()
    model = hub.load(AutoModelForCausalLM, backbone, dtype="auto" if "cuda" in device else torch.float32)
    return Network(model.to(device), hub.load(AutoTokenizer, backbone), rank)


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
    try:
        network.adapters.load_state_dict(weights)
    except RuntimeError as error:
        raise ModelError(
            f"{adapters} doesn't hold the weights that this version needs. "
            "Train them again with `heedful lab run neural-train`, in a new --out folder."
        ) from error
    return network.requires_grad_(False)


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


def adapters_fingerprint(network: Network) -> str:
    """Slots that are already written owe nothing more to the gate, so a better one leaves saved banks readable."""
    return _fingerprint([value for _, value in sorted(network.adapters.ungated().items())])


def _fingerprint(tensors: list[Tensor]) -> str:
    digest = hashlib.sha256()
    for tensor in tensors:
        digest.update(str(list(tensor.shape)).encode())
        digest.update(tensor.detach().flatten()[:256].bfloat16().float().cpu().numpy().tobytes())
    return digest.hexdigest()[:32]
