"""What a user would write without irostereo, on transformers, fastText and scikit-learn.

Each task imports only what it uses, since its whole process is timed.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

# Those of fastText's tutorial. With its default of two million buckets, the model is 800 MB.
_FASTTEXT_OPTIONS = "-lr 1.0 -epoch 25 -wordNgrams 2 -bucket 200000 -dim 50 -verbose 0"
_FASTTEXT_MARKS = ".!?,'/()"


def timelines(folder: str) -> Iterator[tuple[str, list[str]]]:
    for path in sorted(Path(folder).glob("*.xml")):
        yield path.stem, [tweet.text or "" for tweet in etree.parse(path).iter("document")]


def answer(output: str, name: str, label: object) -> None:
    Path(output, f"{name}.xml").write_text(f'<author id="{name}" lang="en" type="{label}"/>')


def by_author(path: Path) -> dict[str, str]:
    return dict(line.split(":::", 1) for line in path.read_text().splitlines())


def sentence_encoder(folder: str, encoder: str, dtype: str) -> list[object]:
    """SetFit's encoding step: each author's mean over its tweets, in sorted batches of 32."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(encoder)
    model = AutoModel.from_pretrained(encoder, dtype=getattr(torch, dtype), use_kernels=False)
    vectors: list[object] = []
    for _, tweets in timelines(folder):
        tweets, means = sorted(tweets, key=len), []
        for at in range(0, len(tweets), 32):
            batch = tokenizer(
                tweets[at : at + 32],
                padding=True,
                truncation=True,
                max_length=256,
                return_tensors="pt",
            )
            with torch.inference_mode():
                mask = batch["attention_mask"][..., None]
                means.append((model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1))
        vectors.append(torch.cat(means).mean(0))
    return vectors


def published(folder: str, output: str, encoder: str, device: str) -> None:
    """The paper's procedure: 16 passes over segments. It borrows our normalisation and windows."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    from irostereo.text.schemes import scheme2
    from irostereo.text.segments import windows

    tokenizer = AutoTokenizer.from_pretrained(encoder)
    segments = {}
    for name, tweets in timelines(folder):
        words = " ".join(map(scheme2, tweets)).split()
        runs = windows([1] * len(words), 500, 128)
        texts = [" ".join(words[run.start : run.stop]) for run in runs]
        segments[name] = tokenizer(texts, truncation=True, max_length=500)["input_ids"]
    votes = dict.fromkeys(segments, 0)
    for _ in range(16):
        model = AutoModelForSequenceClassification.from_pretrained(
            encoder, dtype=torch.float32, use_kernels=False
        )
        model.to(device).eval()
        for name, rows in segments.items():
            for at in range(0, len(rows), 4):
                batch = tokenizer.pad({"input_ids": rows[at : at + 4]}, return_tensors="pt")
                with torch.inference_mode():
                    votes[name] += model(**batch.to(device)).logits.softmax(1).sum(0).cpu()
    for name, vote in votes.items():
        answer(output, name, int(vote.argmax()))


def _fasttext_line(tweets: list[str]) -> str:
    text = " ".join(tweets).lower().replace("\n", " ")
    for mark in _FASTTEXT_MARKS:
        text = text.replace(mark, f" {mark} ")
    return f"{text}\n"


def fit_fasttext(folder: str, model: str) -> None:
    truth, lines = by_author(Path(folder, "truth.txt")), Path(f"{model}.txt")
    with lines.open("w", encoding="utf-8") as file:
        for name, tweets in timelines(folder):
            file.write(f"__label__{truth[name].replace(' ', '_')} {_fasttext_line(tweets)}")
    options = ["-input", lines, "-output", model, *_FASTTEXT_OPTIONS.split()]
    subprocess.run(["fasttext", "supervised", *options], check=True)


def fasttext(folder: str, output: str, model: str) -> None:
    """As in its tutorial: a file with a line for each author, and then the program."""
    names, lines = [], Path(f"{model}.txt")
    with lines.open("w", encoding="utf-8") as file:
        for name, tweets in timelines(folder):
            names.append(name)
            file.write(_fasttext_line(tweets))
    labels = subprocess.check_output(["fasttext", "predict", f"{model}.bin", lines], text=True)
    for name, label in zip(names, labels.split(), strict=True):
        answer(output, name, label.removeprefix("__label__"))


def cross_validate(folder: str, folds_file: str) -> None:
    """Prints the out-of-fold accuracy of `ngram`'s n-grams under scikit-learn."""
    import numpy as np
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.model_selection import PredefinedSplit, cross_val_predict
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    both = {"min_df": 2, "max_features": 50_000, "sublinear_tf": True}
    words = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), **both)
    characters = TfidfVectorizer(analyzer="char", lowercase=False, ngram_range=(1, 4), **both)
    pipeline = make_pipeline(make_union(words, characters), LinearSVC(C=0.5))
    truth, folds = by_author(Path(folder, "truth.txt")), by_author(Path(folds_file))
    texts = {name: "\n".join(tweets) for name, tweets in timelines(folder)}
    labels = np.array([truth[name] for name in texts])
    split = PredefinedSplit([int(folds[name]) for name in texts])
    print(np.mean(cross_val_predict(pipeline, list(texts.values()), labels, cv=split) == labels))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
