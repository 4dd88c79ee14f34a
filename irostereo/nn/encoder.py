"""A pretrained encoder and its tokenizer, checked and cut to the layers that a recipe uses."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from inspect import signature
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import (
    MODEL_MAPPING,
    AutoConfig,
    AutoModel,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)
from transformers.models.auto import modeling_auto
from transformers.utils import logging as transformers_logging

from irostereo.errors import ModelError, OutputError, RecipeError
from irostereo.nn.attention import ATTENTION
from irostereo.nn.base_encoder import BaseEncoder
from irostereo.nn.bert_stack import ARCHITECTURES, BertStack, first_position
from irostereo.nn.plain_stack import PlainStack
from irostereo.nn.settings import EncoderSettings
from irostereo.nn.stack import Stack
from irostereo.nn.weights import hollow_copy
from irostereo.text.segments import MARKER_TOKENS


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


@contextmanager
def _loading(folder: Path) -> Iterator[None]:
    try:
        with _quiet():
            yield
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
        cause = str(error).strip().splitlines()[0]
        raise ModelError(f"{folder}: cannot be loaded as an encoder: {cause}") from error


class Encoder(BaseEncoder):
    """Run by transformers. Hands out its layers whole, or as a frozen trunk and a tuned top."""

    def __init__(self, folder: Path, settings: EncoderSettings) -> None:
        config = read_config(folder, settings)
        if settings.layers != "all":
            _cut(config, settings.layers)
        self._is_bert = config.model_type in ARCHITECTURES
        with _loading(folder):
            self._tokenizer: Any = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            architecture: Any = MODEL_MAPPING[type(config)]
            has_pooler = "add_pooling_layer" in signature(architecture).parameters
            options: dict[str, Any] = {"add_pooling_layer": False} if has_pooler else {}
            self._model, report = AutoModel.from_pretrained(
                folder,
                config=config,
                dtype=torch.float32,
                attn_implementation=ATTENTION if self._is_bert else None,
                trust_remote_code=False,
                # Otherwise, on a GPU, transformers downloads kernels from the hub and runs them.
                use_kernels=False,
                output_loading_info=True,
                **options,
            )
        for name in sorted(report["missing_keys"]):
            raise ModelError(f"{folder}: the encoder's weight {name} is missing")
        # Without its files, a tokenizer still loads, and knows only the special tokens.
        if len(self._tokenizer) <= len(self._tokenizer.all_special_ids):
            raise ModelError(f"{folder}: the tokenizer's files are missing")
        self._markers = self._tokenizer("")["input_ids"]
        if len(self._markers) != MARKER_TOKENS:
            self._markers = [self._tokenizer.cls_token_id, self._tokenizer.sep_token_id]
        if None in self._markers:
            raise ModelError(f"{folder}: the tokenizer has no start and end tokens")
        self._layers: int = config.num_hidden_layers
        frozen = settings.frozen_layers
        self._frozen_layers = self._layers if frozen == "all" else frozen
        if 0 < self._frozen_layers < self._layers != len(self.whole().layers):
            raise RecipeError(
                f'{settings.encoder} shares its layers; set frozen_layers to 0 or "all"'
            )
        # Only BERT's family can be split between a shared trunk and each member's top.
        is_shared = self._is_bert or self._frozen_layers == self._layers
        self._trunk_layers = self._frozen_layers if is_shared else 0
        self.hidden_size = config.hidden_size
        self.max_tokens = config.max_position_embeddings - first_position(
            getattr(self._model, "embeddings", None)
        )

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        encoded = self._tokenizer(
            texts,
            add_special_tokens=False,
            split_special_tokens=True,
            return_attention_mask=False,
            return_token_type_ids=False,
            verbose=False,
        )
        return list(encoded["input_ids"])

    def whole(self) -> Stack:
        return self._stack(0, self._layers)

    def trunk(self) -> Stack | None:
        return self._stack(0, self._trunk_layers).eval() if self._trunk_layers else None

    def top(self, load_as: torch.dtype | None = None) -> Stack | None:
        if self._trunk_layers == self._layers:
            return None
        shared = self._stack(self._trunk_layers, self._layers)
        top = hollow_copy(shared, load_as) if load_as else deepcopy(shared)
        if self._frozen_layers > self._trunk_layers:
            top.requires_grad_(False).layers[self._frozen_layers :].requires_grad_(True)
        return top

    def top_parameters(self) -> int:
        if self._trunk_layers == self._layers:
            return 0
        layers = self._stack(self._trunk_layers, self._layers).layers
        return sum(weight.numel() for weight in layers.parameters())

    def _stack(self, start: int, stop: int) -> Stack:
        if not self._is_bert:
            return PlainStack(self._model)
        embeddings = None if start else self._model.embeddings
        return BertStack(embeddings, self._model.encoder.layer[start:stop])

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


def read_config(folder: Path, settings: EncoderSettings) -> Any:
    """The uncut config, if the settings can use it. It needs no weights, so it can come first."""
    with _loading(folder):
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    reads_text = config.model_type in (
        modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
        | modeling_auto.MODEL_FOR_TEXT_ENCODING_MAPPING_NAMES
    )
    if not reads_text or config.is_encoder_decoder or not hasattr(config, "num_hidden_layers"):
        raise RecipeError(f"{settings.encoder} is a {config.model_type} model, not a text encoder")
    layers = config.num_hidden_layers if settings.layers == "all" else settings.layers
    if layers > config.num_hidden_layers:
        raise RecipeError(
            f"layers is {layers}, but {settings.encoder} has {config.num_hidden_layers}"
        )
    if settings.frozen_layers != "all" and settings.frozen_layers > layers:
        raise RecipeError(
            f"frozen_layers is {settings.frozen_layers}, but only {layers} layers are used"
        )
    return config


def classification_head(folder: Path) -> dict[str, torch.Tensor]:
    """The `dense` and `output` layers of a RoBERTa that classifies texts; else nothing."""
    with _loading(folder):
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if not any(name.endswith("SequenceClassification") for name in config.architectures or ()):
            return {}
        model = AutoModelForSequenceClassification.from_pretrained(
            folder, trust_remote_code=False, use_kernels=False
        )
    if not hasattr(getattr(model, "classifier", None), "out_proj"):
        return {}
    weights = model.classifier.state_dict().items()
    return {name.replace("out_proj", "output"): weight.clone() for name, weight in weights}


def _cut(config: Any, layers: int) -> None:
    for name, value in vars(config).items():
        # Such as ModernBERT's kind of attention for each layer.
        if isinstance(value, list) and len(value) == config.num_hidden_layers:
            setattr(config, name, value[:layers])
    config.num_hidden_layers = layers
