"""Prints the operations in an encoder's linear layers for one pass over every tweet.

Usage: python -m benchmarks.operations LANGUAGE_FOLDER MODEL|ENCODER_FOLDER

That is the least that plain code would do: padding, attention and heads count as overhead.
"""

import sys
from collections.abc import Callable
from pathlib import Path

from transformers import AutoConfig, AutoTokenizer

from benchmarks.plain import timelines
from irostereo.nn.hub import locate_encoder
from irostereo.nn.settings import EncoderSettings
from irostereo.saved.locate import find_model
from irostereo.saved.manifest import read_manifest
from irostereo.text.neutral import neutral
from irostereo.text.schemes import SCHEMES


def of_encoder(
    folder: str,
    encoder: Path,
    layers: int | str = "all",
    normalise: Callable[[str], str] = str,
    max_tokens: int | None = None,
) -> int:
    config, tokenizer = AutoConfig.from_pretrained(encoder), AutoTokenizer.from_pretrained(encoder)
    texts = [normalise(tweet) for _, tweets in timelines(folder) for tweet in tweets]
    encoded = tokenizer(texts, truncation=True, max_length=max_tokens)["input_ids"]
    weights = config.hidden_size * (4 * config.hidden_size + 2 * config.intermediate_size)
    depth = config.num_hidden_layers if layers == "all" else int(layers)
    return 2 * weights * depth * sum(map(len, encoded))


def of_model(folder: str, model: str) -> int:
    systems = read_manifest(find_model(model)).languages["en"].recipe.systems.values()
    (settings,) = (system for system in systems if isinstance(system, EncoderSettings))
    encoder, _ = locate_encoder(settings.encoder)
    if settings.kind == "irony":
        return of_encoder(folder, encoder, settings.layers, neutral, settings.max_tokens)
    return of_encoder(folder, encoder, settings.layers, SCHEMES[settings.scheme])


if __name__ == "__main__":
    authors, name = sys.argv[1:]
    is_encoder = Path(name, "config.json").exists()
    print(of_encoder(authors, Path(name)) if is_encoder else of_model(authors, name))
