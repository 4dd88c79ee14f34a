"""Writes a PAN folder's authors again in each form that a reader takes.

Usage: python -m benchmarks.forms LANGUAGE_FOLDER OUTPUT_FOLDER
"""

import html
import json
import shutil
import sys
from pathlib import Path

from benchmarks.plain import timelines

FORMS = {
    "zip of XML": "pan.zip",
    "CSV": "table.csv",
    "CSV, no language": "plain.csv",
    "TSV, gzipped": "table.tsv.gz",
    "JSON": "table.json",
    "API v1.1, JSON lines": "api.jsonl",
    "Parquet": "table.parquet",
    "Excel": "table.xlsx",
    "a CSV for each author": "tables",
    "X archives": "x",
    "Mastodon outboxes": "mastodon",
}


def _write(path: Path, content: object, start: str = "") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(start + json.dumps(content, indent=2))


def write_forms(folder: str, output: Path) -> None:
    import pandas as pd

    authors = {f"user{name.lstrip('0')}": tweets for name, tweets in timelines(folder)}
    rows = [(name, tweet, "en") for name, tweets in authors.items() for tweet in tweets]
    frame = pd.DataFrame(rows, columns=["author", "text", "lang"])
    shutil.make_archive(str(output / "pan"), "zip", Path(folder).parent)
    frame.to_csv(output / "table.csv", index=False)
    frame.drop(columns="lang").to_csv(output / "plain.csv", index=False)
    frame.to_csv(output / "table.tsv.gz", index=False, sep="\t")
    frame.to_json(output / "table.json", orient="records")
    frame.to_parquet(output / "table.parquet")
    frame.to_excel(output / "table.xlsx", index=False)
    with (output / "api.jsonl").open("w") as file:
        for at, (name, text, lang) in enumerate(rows):
            user = {"id_str": name, "screen_name": name}
            tweet = {"id_str": str(at), "text": text, "truncated": False, "lang": lang}
            print(json.dumps({**tweet, "user": user}), file=file)
    (output / "tables").mkdir()
    for name, own in frame.groupby("author"):
        own.drop(columns="author").to_csv(output / "tables" / f"{name}_tweets.csv", index=False)
    for name, tweets in authors.items():
        data, actor = output / "x" / name / "data", f"https://example.invalid/users/{name}"
        posts = [
            {"tweet": {"id_str": str(at), "full_text": text, "lang": "en"}}
            for at, text in enumerate(tweets)
        ]
        _write(data / "tweets.js", posts, "window.YTD.tweets.part0 = ")
        _write(
            data / "account.js", [{"account": {"username": name}}], "window.YTD.account.part0 = "
        )
        notes = ({"type": "Note", "content": f"<p>{html.escape(text)}</p>"} for text in tweets)
        items = [{"type": "Create", "actor": actor, "object": note} for note in notes]
        outbox = {"type": "OrderedCollection", "orderedItems": items}
        _write(output / "mastodon" / name / "outbox.json", outbox)


if __name__ == "__main__":
    write_forms(sys.argv[1], Path(sys.argv[2]))
