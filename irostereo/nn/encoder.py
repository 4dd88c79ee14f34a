"""A pretrained encoder and its tokenizer, checked and cut to the layers that a recipe uses."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging as transformers_logging

from irostereo.errors import ModelError, OutputError, RecipeError
from irostereo.nn.attention import ATTENTION
from irostereo.nn.settings import EncoderSettings
from irostereo.nn.stack import Sequences, Stack, first_position
from irostereo.nn.weights import hollow_copy
from irostereo.store import fingerprint

_ARCHITECTURES = ("bert", "roberta", "xlm-roberta", "camembert")
_PROBE = (
    "#USER# I can’t wait &amp; it's 5 p.m. 😂👍🏽 ❤️ … ¿Qué tal? #HASHTAG# #URL# :-) Soooo GREAT!!!!"
)


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers reports every unused layer; what matters is checked in `Encoder`."""
    verbosity, bars = (
        transformers_logging.get_verbosity(),
        transformers_logging.is_progress_bar_enabled(),
    )
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
        if bars:
            transformers_logging.enable_progress_bar()


class Encoder:
    """Hands out its layers as a `Stack`: whole, or as a frozen trunk and a tuned top."""

    def __init__(self, folder: Path, settings: EncoderSettings) -> None:
        try:
            with _quiet():
                config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
                config.num_hidden_layers = _layers_used(config, settings)
                self._tokenizer: Any = AutoTokenizer.from_pretrained(
                    folder, trust_remote_code=False
                )
                self._model, report = AutoModel.from_pretrained(
                    folder,
                    config=config,
                    dtype=torch.float32,
                    add_pooling_layer=False,
                    attn_implementation=ATTENTION,
                    output_loading_info=True,
                )
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            cause = str(error).strip().splitlines()[0]
            raise ModelError(f"{folder}: cannot be loaded as an encoder: {cause}") from error
        for name in sorted(report["missing_keys"]):
            raise ModelError(f"{folder}: the encoder's weight {name} is missing")
        # Without its files, a tokenizer still loads, and knows only the special tokens.
        if len(self._tokenizer) <= len(self._tokenizer.all_special_ids):
            raise ModelError(f"{folder}: the tokenizer's files are missing")
        frozen = settings.frozen_layers
        self._frozen_layers: int = config.num_hidden_layers if frozen == "all" else frozen
        self.hidden_size: int = config.hidden_size
        self.max_tokens: int = config.max_position_embeddings - first_position(
            self._model.embeddings
        )

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        # A tweet that spells out <s> or [SEP] is still just text.
        encoded = self._tokenizer(
            texts,
            add_special_tokens=False,
            split_special_tokens=True,
            return_attention_mask=False,
            return_token_type_ids=False,
            verbose=False,
        )
        return list(encoded["input_ids"])

    def probe(self, normalise: Callable[[str], str]) -> str:
        """Changes when an upgraded library normalises or tokenises differently."""
        return fingerprint(self.tokenize([normalise(_PROBE)]))

    def marked(self, passages: list[list[int]]) -> Sequences:
        """The passages, each between the start and the end token."""
        start, end = self._tokenizer.cls_token_id, self._tokenizer.sep_token_id
        ids = [token for passage in passages for token in (start, *passage, end)]
        return Sequences(
            torch.tensor(ids, dtype=torch.int32), [len(passage) + 2 for passage in passages]
        )

    def whole(self) -> Stack:
        """Every layer, not copied: tuning it tunes this encoder."""
        return Stack(self._model.embeddings, self._model.encoder.layer)

    def trunk(self) -> Stack | None:
        """The frozen layers that all members share."""
        if not self._frozen_layers:
            return None
        return Stack(
            self._model.embeddings, self._model.encoder.layer[: self._frozen_layers]
        ).eval()

    def top(self, load_as: torch.dtype | None = None) -> Stack | None:
        """A copy of the layers that each member tunes for itself; hollow, to `load_as` a type."""
        layers = self._model.encoder.layer[self._frozen_layers :]
        embeddings = None if self._frozen_layers else self._model.embeddings
        if not layers:
            return None
        stack = Stack(embeddings, layers)
        return hollow_copy(stack, load_as) if load_as else deepcopy(stack)

    def top_parameters(self) -> int:
        return sum(
            weight.numel()
            for weight in self._model.encoder.layer[self._frozen_layers :].parameters()
        )

    def save(self, folder: Path) -> None:
        unfinished = folder.with_name(f".{folder.name}.tmp")
        try:
            with _quiet():
                self._model.save_pretrained(unfinished)
                self._tokenizer.save_pretrained(unfinished)
            for weights in unfinished.glob("*.safetensors"):
                shutil.copymode(unfinished / "config.json", weights)
            shutil.rmtree(folder, ignore_errors=True)
            unfinished.replace(folder)
        except (OSError, SafetensorError) as error:
            raise OutputError(f"{folder}: cannot be written: {error}") from error


def _layers_used(config: Any, settings: EncoderSettings) -> int:
    if config.model_type not in _ARCHITECTURES:
        raise RecipeError(
            f"{settings.encoder} is a {config.model_type} model; "
            f"the encoder must be one of {', '.join(_ARCHITECTURES)}"
        )
    layers: int = config.num_hidden_layers if settings.layers == "all" else settings.layers
    if layers > config.num_hidden_layers:
        raise RecipeError(
            f"layers is {layers}, but {settings.encoder} has {config.num_hidden_layers}"
        )
    if settings.frozen_layers != "all" and settings.frozen_layers > layers:
        raise RecipeError(
            f"frozen_layers is {settings.frozen_layers}, but only {layers} layers are used"
        )
    return layers
