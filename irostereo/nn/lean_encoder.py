"""A frozen BERT or RoBERTa read straight from its files, as transformers is slow to import."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError
from tokenizers import Tokenizer
from torch import Tensor

from irostereo.errors import ModelError
from irostereo.nn.adapter import Adapter
from irostereo.nn.base_encoder import BaseEncoder
from irostereo.nn.lean_stack import LeanStack, Weights
from irostereo.nn.settings import EncoderSettings
from irostereo.nn.stack import Stack
from irostereo.nn.threads import on_each_core

MEASURED = (
    "distilbert/distilroberta-base@fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b",
    "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
"""Only these run lean: int8 costs some encoders more, and transformers amends some tokenizers."""
FILES = ("model.safetensors", "tokenizer.json")


class LeanEncoder(BaseEncoder):
    """It can be run, but not tuned."""

    def __init__(
        self, folder: Path, settings: EncoderSettings, adapter: Adapter | None, in_int8: bool
    ) -> None:
        try:
            config = json.loads((folder / "config.json").read_bytes())
            self._tokenizer = Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
            # Mapped, so that unused layers and words are never read.
            saved = safetensors.torch.load_file(folder / "model.safetensors")
        except (OSError, ValueError, SafetensorError) as error:
            raise ModelError(f"{folder}: cannot be loaded as an encoder: {error}") from error
        self._tokenizer.encode_special_tokens = True
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._markers = config["markers"] = self._tokenizer.encode("").ids
        # RoBERTa numbers its positions from after the padding token.
        config["first_position"] = (
            config["pad_token_id"] + 1 if config["model_type"] != "bert" else 0
        )
        self.hidden_size = config["hidden_size"]
        self.max_tokens = config["max_position_embeddings"] - config["first_position"]
        self._saved, self._adapter = saved, adapter
        self._count = config["num_hidden_layers"] if settings.layers == "all" else settings.layers

        def stack(layers: Iterator[Weights]) -> Stack:
            return LeanStack(self._section("embeddings."), layers, config, in_int8)

        # On one thread, so that the number of cores cannot change how a weight is rounded.
        (self._stack,) = on_each_core(stack, [self._layers()])

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        encoded = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return [encoding.ids for encoding in encoded]

    def whole(self) -> Stack:
        return self._stack

    def trunk_weights(self) -> Iterator[Tensor]:
        for weights in chain([self._section("embeddings.")], self._layers()):
            yield from weights.values()

    def _layers(self) -> Iterator[Weights]:
        adapter = self._adapter
        for number in range(self._count):
            yield {
                name: weight + adapter.change(f"{number}.{name}", weight) if adapter else weight
                for name, weight in self._section(f"encoder.layer.{number}.").items()
            }

    def _section(self, prefix: str) -> Weights:
        return {name.partition(prefix)[2]: it for name, it in self._saved.items() if prefix in name}
