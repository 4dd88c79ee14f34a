"""The baselines: the transformers and scikit-learn code that one would write without irostereo.

They borrow only its normalisation and windows, so that both sides read the same text.
"""

import pickle
import sys
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from irostereo.text.schemes import scheme2
from irostereo.text.segments import windows


def timelines(folder: str) -> Iterator[tuple[str, list[str]]]:
    for path in sorted(Path(folder).glob("*.xml")):
        yield path.stem, [tweet.text or "" for tweet in etree.parse(path).iter("document")]


def answer(output: str, name: str, label: object) -> None:
    Path(output, f"{name}.xml").write_text(f'<author id="{name}" lang="en" type="{label}"/>')


def transformer(folder: str, output: str, encoder: str, procedure: str, device: str) -> None:
    """`procedure` is "once", over 500-token windows, or "published": 16 passes over segments."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(encoder)
    segments = {}
    for name, tweets in timelines(folder):
        text = " ".join(map(scheme2, tweets))
        if procedure == "once":
            ids = tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
            start, end = tokenizer.cls_token_id, tokenizer.sep_token_id
            segments[name] = [[start, *ids[at : at + 498], end] for at in range(0, len(ids), 498)]
        else:
            words = text.split()
            runs = windows([1] * len(words), 500, 128)
            texts = [" ".join(words[run.start : run.stop]) for run in runs]
            segments[name] = tokenizer(texts, truncation=True, max_length=500)["input_ids"]
    votes = dict.fromkeys(segments, 0)
    for _ in range(1 if procedure == "once" else 16):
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


def fit_tfidf(folder: str, saved: str) -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    both = {"min_df": 2, "max_features": 50_000, "sublinear_tf": True}
    words = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), **both)
    characters = TfidfVectorizer(analyzer="char", lowercase=False, ngram_range=(1, 4), **both)
    truth = dict(line.split(":::", 1) for line in Path(folder, "truth.txt").read_text().split())
    texts = {name: "\n".join(tweets) for name, tweets in timelines(folder)}
    pipeline = make_pipeline(make_union(words, characters), LinearSVC())
    pipeline.fit(list(texts.values()), [truth[name] for name in texts])
    Path(saved).write_bytes(pickle.dumps(pipeline))


def tfidf(folder: str, output: str, saved: str) -> None:
    pipeline = pickle.loads(Path(saved).read_bytes())
    texts = {name: "\n".join(tweets) for name, tweets in timelines(folder)}
    for name, label in zip(texts, pipeline.predict(list(texts.values())), strict=True):
        answer(output, name, label)


if __name__ == "__main__":
    {task.__name__: task for task in (transformer, fit_tfidf, tfidf)}[sys.argv[1]](*sys.argv[2:])
