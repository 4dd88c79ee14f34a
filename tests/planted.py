"""Toy datasets with a planted signal, and toy encoders built offline."""

import csv
import random
from pathlib import Path
from xml.sax.saxutils import escape

from irostereo.data.datasets import open_dataset

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "tests" / "sample"

FILLER = ["rain", "table", "green", "river", "music", "paper", "window", "coffee", "train", "cloud"]
SIGNALS = ["obviously", "thanks", "launch"]


def timeline(rng, signal, tweets=12):
    return [
        " ".join(rng.sample([*rng.choices(FILLER, k=rng.randint(2, 5)), signal, signal], 4))
        + rng.choice(["", " #USER#"])
        for _ in range(tweets)
    ]


def author_xml(tweets, lang="en"):
    documents = "".join(f"<document>{escape(tweet)}</document>\n" for tweet in tweets)
    return f'<author lang="{lang}">\n<documents>\n{documents}</documents>\n</author>\n'


def write_dataset(root, authors, seed, labels=("I", "NI"), lang="en"):
    rng = random.Random(seed)
    folder = root / lang
    folder.mkdir(parents=True)
    lines = []
    for number in range(authors):
        label, name = labels[number % len(labels)], f"s{seed}-{number:02}"
        tweets = timeline(rng, SIGNALS[list(dict.fromkeys(labels)).index(label)])
        (folder / f"{name}.xml").write_text(author_xml(tweets, lang), "utf-8")
        lines.append(f"{name}:::{label}\n")
    (folder / "truth.txt").write_text("".join(lines))
    return root


def write_table(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header.split(","), *rows])
    return path


def write_irony_data(root):
    """Everyday timelines, and single texts in which the first signal word marks irony."""
    rng = random.Random(0)
    everyday = [(f"e{at}", text) for at in range(24) for text in timeline(rng, SIGNALS[1])]
    texts = [(timeline(rng, SIGNALS[1 - at % 2], 1)[0], at % 2) for at in range(600)]
    return {
        "dataset": write_table(root / "everyday.csv", "author,text", everyday),
        "external": [write_table(root / "texts.csv", "text,label", texts)],
    }


def truth_of(root, lang="en"):
    lines = (root / lang / "truth.txt").read_text().splitlines()
    return dict(line.split(":::", 1) for line in lines)


def rows_of(root):
    """A dataset as a table's records."""
    truth = truth_of(root)
    return [
        {"author": entry.id, "text": tweet, "label": truth[entry.id]}
        for entry in open_dataset(root)[0].entries
        for tweet in entry.read().tweets
    ]


def _tokenizer(kind):
    """Written out, since tokenizer training breaks ties differently on each run."""
    import transformers
    from tokenizers.pre_tokenizers import ByteLevel

    def numbered(tokens):
        return {token: number for number, token in enumerate(dict.fromkeys(tokens))}

    words = FILLER + SIGNALS
    if kind == "bert":
        return transformers.BertTokenizer(
            vocab=numbered(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])
        )
    spelt = [f"Ġ{word}" for word in words]
    merges = list(
        dict.fromkeys((word[:end], word[end]) for word in spelt for end in range(1, len(word)))
    )
    tokens = [
        "<s>",
        "<pad>",
        "</s>",
        "<unk>",
        "<mask>",
        *sorted(ByteLevel.alphabet()),
        *map("".join, merges),
    ]
    return transformers.RobertaTokenizer(vocab=numbered(tokens), merges=merges)


def build_encoder(folder, kind="roberta"):
    import torch
    import transformers

    shape = {
        "hidden_size": 32,
        "num_hidden_layers": 3,
        "num_attention_heads": 2,
        "intermediate_size": 64,
    }
    tokenizer = _tokenizer(kind)
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=len(tokenizer),
        max_position_embeddings=66,
        pad_token_id=tokenizer.pad_token_id,
        initializer_range=0.1,
        **shape,
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def toy(recipe, encoder):
    """Settings that shrink a recipe to seconds and leave its structure as it is."""
    transformer = {
        "encoder": str(encoder),
        "folds": 2,
        "segments.length": 24,
        "segments.overlap": 8,
        "conv.overlap": 4,
        "conv.projection": 16,
        "conv.filters": 8,
        "training.batch_size": 8,
    }
    tuned = {
        **transformer,
        "training.learning_rate": 3e-3,
        "training.epochs": 8,
        "training.warmup_epochs": 1,
        "conv.width": 4,
        "conv.training.epochs": 10,
        "conv.training.learning_rate": 0.01,
    }
    invariant = {
        "folds": 2,
        "bue.filters": 32,
        "bue.size": 16,
        "bue.width": 2,
        "bue.training.epochs": 20,
        "bue.training.learning_rate": 0.01,
        "word_vectors.size": 16,
        "word_vectors.epochs": 20,
    }
    return {
        "compact": {**transformer, "layers": 2, "head_size": 32, "conv.training.epochs": 12},
        "auto": {**transformer, "head_size": 32},
        "paper": tuned,
        "blend": {"encoder": str(encoder), "layers": 2, "folds": 2, "head_size": 32},
        "roberta-irony": tuned,
        "invariant": invariant,
        "invariant-grid": invariant,
        "irony": {
            "encoder": str(encoder),
            "folds": 2,
            "planting.fewest_tweets": 5,
            "rank": 8,
            "training.learning_rate": 3e-3,
        },
        "rf": {"forest_trials": 1, "folds": 2},
        "cnn": {
            "folds": 2,
            "conv.width": 3,
            "conv.training.schedule": "linear",
            "conv.training.select": "last",
            "conv.training.epochs": 15,
            "conv.training.learning_rate": 0.02,
        },
    }.get(recipe, {})


def as_options(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


def files_of(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }
