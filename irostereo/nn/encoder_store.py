"""Where a system's encoder is kept: on the hub, or in the model's folder; plain, or adapted."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from torch import Tensor

from irostereo.errors import ModelError
from irostereo.nn import int8
from irostereo.nn.adapter import Adapter, save_adapter
from irostereo.nn.base_encoder import BaseEncoder
from irostereo.nn.hardware import Hardware
from irostereo.nn.hub import fetch_encoder, locate_encoder
from irostereo.nn.lean_encoder import FILES, MEASURED, LeanEncoder
from irostereo.nn.packed import can_pack
from irostereo.nn.settings import EncoderSettings
from irostereo.nn.stack import Stack
from irostereo.progress import log

if TYPE_CHECKING:
    from irostereo.nn.encoder import Encoder


def for_frozen_encoder(hardware: Hardware, metadata: Mapping[str, str | float]) -> Hardware:
    """To run an encoder that no member tunes further."""
    is_measured = metadata.get("encoder_in") == "hub" and metadata["encoder"] in MEASURED
    if is_measured and hardware.is_automatic and can_pack(hardware):
        return replace(hardware, is_lean=True, is_int8=int8.is_usable())
    return hardware


@dataclass(frozen=True)
class EncoderStore:
    """Training starts from `original`. From then on, `load` follows the saved metadata alone."""

    folder: Path
    settings: EncoderSettings
    normalise: Callable[[str], str]

    def original(self) -> "Encoder":
        return self._by_transformers(locate_encoder(self.settings.encoder)[0])

    def describe(self, is_reusable: bool) -> dict[str, str | float]:
        """Only an encoder whose weights stay as the hub has them `is_reusable` from there."""
        from irostereo.nn.encoder import read_config

        name, layers = self.settings.encoder, self.settings.layers
        # What cannot be used is refused before its weights are downloaded.
        total = read_config(
            locate_encoder(name, config_only=True)[0], self.settings
        ).num_hidden_layers
        log.info("the encoder is %s, with %s of its %d layers", name, layers, total)
        pinned = locate_encoder(name)[1]
        return {
            "encoder": pinned or Path(name).name,
            "encoder_in": "hub" if pinned and is_reusable else "model",
            "probe": self.original().probe(self.normalise),
        }

    def classification_head(self) -> dict[str, Tensor]:
        from irostereo.nn.encoder import classification_head

        return classification_head(locate_encoder(self.settings.encoder)[0])

    def keep(self, encoder: "Encoder", is_reusable: bool) -> None:
        if not (is_reusable and locate_encoder(self.settings.encoder)[1]):
            encoder.save(self.folder / "encoder")

    @contextmanager
    def adapting(self, whole: Stack, rank: int) -> Iterator[None]:
        """Saves what the block does to the layers. `whole` comes out as `load` will rebuild it."""
        before = {name: weight.clone() for name, weight in whole.layers.state_dict().items()}
        whole.requires_grad_(False).layers.requires_grad_(True)
        yield
        save_adapter(whole.layers, before, rank, self._adapter)
        whole.cpu().requires_grad_(True).layers.load_state_dict(before)
        Adapter(self._adapter).apply(whole.layers)

    def load(
        self, metadata: Mapping[str, str | float], is_adapted: bool, hardware: Hardware
    ) -> BaseEncoder:
        on_hub = metadata.get("encoder_in") == "hub"
        folder = fetch_encoder(str(metadata["encoder"])) if on_hub else self.folder / "encoder"
        adapter = Adapter(self._adapter) if is_adapted else None
        encoder: BaseEncoder
        if hardware.is_lean and all((folder / name).exists() for name in FILES):
            encoder = LeanEncoder(folder, self.settings, adapter, hardware.is_int8)
        else:
            encoder = self._by_transformers(folder)
            if adapter:
                adapter.apply(encoder.whole().layers)
        if metadata.get("probe") != encoder.probe(self.normalise):
            raise ModelError(
                f"{self.folder}: text is tokenised differently than in training, so the answers "
                "would drift; install the releases under `libraries` in the model's manifest.json"
            )
        return encoder

    def _by_transformers(self, folder: Path) -> "Encoder":
        from irostereo.nn.encoder import Encoder  # takes two seconds, which a lean one is spared

        return Encoder(folder, self.settings)

    @property
    def _adapter(self) -> Path:
        return self.folder / "adapter.safetensors"
