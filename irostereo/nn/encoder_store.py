"""Where a system's encoder is kept: on the hub, or in the model's folder; plain, or adapted."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from irostereo.errors import ModelError
from irostereo.nn.adapter import apply_adapter, save_adapter
from irostereo.nn.encoder import Encoder, read_config
from irostereo.nn.hub import fetch_encoder, locate_encoder
from irostereo.nn.settings import EncoderSettings
from irostereo.nn.stack import Stack
from irostereo.progress import log


@dataclass(frozen=True)
class EncoderStore:
    """Training starts from `original`. From then on, `load` follows the saved metadata alone."""

    folder: Path
    settings: EncoderSettings
    normalise: Callable[[str], str]

    def original(self) -> Encoder:
        return Encoder(locate_encoder(self.settings.encoder)[0], self.settings)

    def describe(self, is_reusable: bool) -> dict[str, str | float]:
        """Only an encoder whose weights stay as the hub has them `is_reusable` from there."""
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

    def keep(self, encoder: Encoder, is_reusable: bool) -> None:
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
        apply_adapter(whole.layers, self._adapter)

    def load(self, metadata: Mapping[str, str | float], is_adapted: bool) -> Encoder:
        on_hub = metadata.get("encoder_in") == "hub"
        folder = fetch_encoder(str(metadata["encoder"])) if on_hub else self.folder / "encoder"
        encoder = Encoder(folder, self.settings)
        if metadata.get("probe") != encoder.probe(self.normalise):
            raise ModelError(
                f"{self.folder}: text is tokenised differently than in training, so the answers "
                "would drift; install the releases under `libraries` in the model's manifest.json"
            )
        if is_adapted:
            apply_adapter(encoder.whole().layers, self._adapter)
        return encoder

    @property
    def _adapter(self) -> Path:
        return self.folder / "adapter.safetensors"
