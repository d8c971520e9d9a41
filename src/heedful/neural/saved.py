"""A bank on disk: safetensors with a version and a checksum, replaced whole or not at all."""

import hashlib
import json
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save as serialise
from torch import Tensor

from heedful.errors import StoreError
from heedful.neural.loading import backbone_fingerprint, first_fingerprint, write_fingerprint
from heedful.neural.network import Network
from heedful.neural.slots import Bank, Slots
from heedful.text import files

FORMAT, VERSION = "heedful.neural", "1"
_SAME_WRITE = dict.fromkeys(
    ("0f403cb03520f93b915dcaa172ffa7b9", "742f8eb38675b21b934042f2db50c26b"),
    "39ecc2d28978093181176e6d64edece5",
)
"""The first release's fingerprints of the shipped adapters, with their gate and without -> that of their write."""


def save(path: Path, bank: Bank, network: Network) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in vars(bank.slots).items()}
    about = {
        "format": FORMAT,
        "version": VERSION,
        "backbone": backbone_fingerprint(network),
        "adapters": write_fingerprint(network),
        "capacity": str(bank.capacity),
        "eviction": bank.eviction,
        "writes": str(bank.writes),
    }
    try:
        with files.replacing(path) as file:
            file.write(serialise(tensors, about | {"sha256": _checksum(about, tensors)}))
    except OSError as error:
        raise StoreError(f"Can't write {path}: {error.strerror}.") from error


def load(path: Path, network: Network) -> Bank:
    if not path.is_file():
        raise StoreError(f"Can't read {path}: there is no such file.")
    try:
        with safe_open(path, "pt") as file:
            about = file.metadata() or {}
            if about.get("format") != FORMAT:
                raise StoreError(f"{path} is damaged, or is not a saved bank.")
            # Copied, since these are mapped from a file that may be overwritten.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise StoreError(f"{path} is damaged, or is not a saved bank: {error}.") from error
    if about.get("version") != VERSION:
        raise StoreError(f"{path} has format version {about.get('version')}; upgrade Heedful to read it.")
    if about.pop("sha256", None) != _checksum(about, tensors):
        raise StoreError(f"{path} is damaged: its checksum doesn't match.")
    if about["backbone"] != backbone_fingerprint(network):
        raise StoreError(f"{path} was written with another backbone; load it with that one.")
    written_by = _SAME_WRITE.get(about["adapters"], about["adapters"])
    if written_by not in (write_fingerprint(network), first_fingerprint(network)):
        raise StoreError(f"{path} was written with other adapters; load it with those.")
    slots = Slots(**{name: tensors[name].to(like) for name, like in vars(network.empty()).items()})
    return Bank(slots, int(about["capacity"]), about["eviction"], int(about["writes"]))


def _checksum(about: dict[str, str], tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256(json.dumps(about, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name}{tensor.dtype}{list(tensor.shape)}".encode())
        digest.update(tensor.flatten().view(torch.uint8).numpy().data if tensor.numel() else b"")
    return digest.hexdigest()
