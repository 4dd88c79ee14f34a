"""The rules that turn any table into authors."""

import csv
import gzip
import io
import json
import random
import subprocess
import sys
import tracemalloc
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irostereo.data import delimited, json_files, truth
from irostereo.data.datasets import open_dataset
from irostereo.data.options import TableOptions
from irostereo.data.timelines import records_group
from irostereo.errors import DataError
from tests import planted

texts = st.text("aé😂 ,;\"'\n<&\\[]{}", max_size=10).map("x{}x".format)
rows = st.lists(st.tuples(st.sampled_from(["007", "b c", "é/"]), texts), min_size=1, max_size=8)


def timelines(group):
    return {entry.id: list(entry.read().tweets) for entry in group.entries}


def grouped(pairs):
    return {name: [text for author, text in pairs if author == name] for name, _ in pairs}


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = path.name.removesuffix(".gz").rsplit(".")[-1]
    cells = [list(records[0]), *(list(record.values()) for record in records)]
    content = io.BytesIO()
    if kind == "parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), content)
    elif kind == "xlsx":
        book = openpyxl.Workbook()
        for row in cells:
            book.active.append(row)
        book.save(content)
    elif kind in ("csv", "tsv"):
        text = io.StringIO()
        csv.writer(text, delimiter="," if kind == "csv" else "\t").writerows(cells)
        content.write(text.getvalue().encode("utf-8-sig"))
    else:
        lines = map(json.dumps, records) if kind == "jsonl" else [json.dumps(records, indent=1)]
        content.write("\r\n".join(lines).encode("utf-8-sig"))
    saved = content.getvalue()
    path.write_bytes(gzip.compress(saved) if path.suffix == ".gz" else saved)
    return path


@given(
    rows,
    st.sampled_from(["csv", "tsv", "json", "jsonl", "parquet", "xlsx"]),
    st.sampled_from(["", ".gz"]),
    st.booleans(),
)
def test_every_format_gives_the_same_authors(tmp_path_factory, pairs, kind, gz, is_zipped):
    records = [{"Screen Name": name, "fullText": text} for name, text in pairs]
    path = write(tmp_path_factory.mktemp("formats") / f"t.{kind}{gz}", records)
    if is_zipped:
        with zipfile.ZipFile(path.with_name("t.zip"), "w") as archive:
            archive.write(path, f"inner/{path.name}")
        path = path.with_name("t.zip")
    (group,) = open_dataset(path)
    assert (timelines(group), group.problems) == (grouped(pairs), [])
    assert timelines(records_group(records, "the list")) == grouped(pairs)


@given(st.lists(st.text('ac ,"', min_size=1, max_size=6).filter(str.strip), max_size=8))
def test_unquoted_tsv_keeps_its_quotation_marks(tmp_path_factory, tweets):
    # Quotes inside a bare cell are what tells such a file from a quoted one.
    tweets = ['so "nice"', 'a 5" nail', 'well "done"', *(tweet.strip() for tweet in tweets)]
    path = tmp_path_factory.mktemp("tsv") / "t.tsv"
    path.write_text("author\ttext\n" + "".join(f"a\t{tweet}\n" for tweet in tweets))
    assert timelines(open_dataset(path)[0]) == {"a": tweets}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('author\ttext\na\t"Great"\na\tso, there\n', ['"Great"', "so, there"]),
        ('author\ttext\na\tGreat\na\t"so, there"\n', ["Great", "so, there"]),
        ('"author"\t"text"\n"a"\t"Great"\n', ["Great"]),
        ("author,text\na,x\ntext,author\ny,a\n", ["x", "y"]),
        ("sep=;\nauthor;text\na;so, there\n", ["so, there"]),
        ("author,text,tweet_id\na,cut…,1\na,cut short,1\na,y,2\na,y,3\n", ["cut short", "y", "y"]),
        ("author,text,id\na,x,1\na,x,1\na,y,1\n", ["x", "y"]),
        ("author,text,tweet_id\na,x,1.4E+18\na,y,1.4E+18\n", ["x", "y"]),
        ("author,text,id_str\na,x,7\na,y,7\na,z,7\n", ["x", "y", "z"]),
        ("author,text,retweet\na,x,0\na,y,1\n", ["x", "RT @unknown: y"]),
        ("author,text,retweet\na,x,1\na,y,12\n", ["x", "y"]),
        ("author,text,is_retweet\na,x,FALSE\na,RT @b: y,TRUE\n", ["x", "RT @b: y"]),
        ("author,author_id,text\na,1,x\n", ["x"]),
        ("author,subreddit,title,selftext\na,r,x,y\na,r,z,[removed]\n", ["x\ny", "z"]),
    ],
)
def test_delimited_tables(tmp_path, content, expected):
    (tmp_path / "t.csv").write_text(content, "utf-8")
    assert timelines(open_dataset(tmp_path / "t.csv")[0]) == {"a": expected}


def post(handle, text):
    return {"uri": text, "author": {"handle": handle}, "record": {"text": text}}


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"user": "a", "tweets": ["x", "y"]}, ["x", "y"]),
        ({"user": "a", "id_str": "7", "tweets": [{"text": t} for t in "xyz"]}, ["x", "y", "z"]),
        ({"statuses": [{"id_str": "1", "text": "x", "user": {"screen_name": "a"}}]}, ["x"]),
        ([{"data": {"author_id": "a", "text": "x"}}, {"meta": {"result_count": 0}}], ["x"]),
        ({"data": {"children": [{"kind": "t1", "data": {"author": "a", "body": "x"}}]}}, ["x"]),
        ({"author": {"0": "a", "1": "a"}, "text": {"0": "x", "1": "y"}}, ["x", "y"]),
        ([{"author": "a", "text": "half \ud83d"}], ["half \ufffd"]),
        (
            [{"author_id": "a", "text": "x", "referenced_tweets": [{"type": "retweeted"}]}],
            ["RT @unknown: x"],
        ),
        (
            {
                "feed": [
                    {"post": post("a", "x"), "reply": {"parent": post("c", "z")}},
                    {"post": post("b", "y"), "reason": {"by": {"handle": "a"}}},
                ]
            },
            ["x", "RT @b: y"],
        ),
        (
            [
                {"account": {"acct": "a"}, "content": "<p>x<br>&lt;3</p><p>y</p>", "reblog": None},
                {
                    "account": {"acct": "a"},
                    "content": "",
                    "reblog": {"account": {"acct": "b"}, "content": "<p>z</p>"},
                },
            ],
            ["x\n<3\ny", "RT @b: z"],
        ),
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_json_documents(tmp_path, monkeypatch, document, expected, indent):
    # So that records straddle the pieces that a file is read in.
    monkeypatch.setattr(json_files, "_PIECE", 7)
    (tmp_path / "t.json").write_text(json.dumps(document, indent=indent))
    (group,) = open_dataset(tmp_path / "t.json")
    assert (timelines(group), group.problems) == ({"a": expected}, [])


def test_json_lines_that_were_joined_without_a_line_break(tmp_path):
    first, second, third = (json.dumps({"author": "a", "text": text}) for text in "xyz")
    (tmp_path / "t.jsonl").write_text(f"{first}\n{second}{third}\n")
    assert timelines(open_dataset(tmp_path / "t.jsonl")[0]) == {"a": ["x", "y", "z"]}


def test_a_path_through_a_list():
    records = [{"id": "a", "said": [{"id": 1, "words": "x"}, {"id": 2, "words": "y"}]}]
    options = TableOptions(author_column="id", text_column="said.words")
    assert timelines(records_group(records, "the list", options)) == {"a": ["x", "y"]}


def test_whole_numbers_and_missing_labels():
    cells = [(1, 1), (1.0, "1.0"), ("1.0", None), (2, float("nan")), (3, "NA"), (4, "None")]
    group = records_group([{"author": a, "text": "x", "label": b} for a, b in cells], "the list")
    assert [entry.id for entry in group.entries] == ["1", "2", "3", "4"]
    assert group.truth().labels == {"1": ("1",), "4": ("None",)}


def test_ids_differ_by_case_where_handles_do_not():
    records = [{"user_id": name, "text": "x"} for name in ("aB", "Ab")]
    assert list(timelines(records_group(records, "the list"))) == ["aB", "Ab"]


def test_the_language_is_that_of_the_authors_own_tweets():
    tagged = [("RT @b: x", "es")] * 3 + [("x", "und")] * 3 + [("x", "en"), ("x", "English")]
    records = [{"author": "a", "text": text, "lang": lang} for text, lang in [*tagged, ("x", "tl")]]
    assert records_group(records, "the list").entries[0].read().lang == "en"


@pytest.mark.parametrize(
    "record", [{"posted_by": "a", "text": "x"}, {"user": "{'followers': 1}", "text": "x"}]
)
def test_an_unknown_author_column_never_merges_authors(tmp_path, record):
    for name in ("1.csv", "2.csv"):
        write(tmp_path / name, [record])
    with pytest.raises(DataError, match="--author-column") as caught:
        open_dataset(tmp_path)
    assert str(caught.value).count("no author column") == 1
    by_file = open_dataset(tmp_path, TableOptions(author_column="@file"))
    assert timelines(by_file[0]) == {"1": ["x"], "2": ["x"]}


def test_a_folder_with_other_files_in_it(tmp_path, caplog):
    for name in ("a", "b"):
        write(tmp_path / name / "tweets.csv", [{"text": f"by {name}, indeed"}])
    write(tmp_path / "settings.json", [{"pages": 3}])
    write(tmp_path / "labels.xlsx", [{"user": "A", "label": "I"}, {"user": "c", "label": "NI"}])
    (tmp_path / "cut.csv.gz").write_bytes(gzip.compress(b"text\nlost")[:-9])
    (tmp_path / "scores.csv").write_text("id,text,p_I,p_NI\r\na,x,0.5,0.5\r\n")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    (group,) = open_dataset(tmp_path)
    assert timelines(group) == {"a": ["by a, indeed"], "b": ["by b, indeed"]}
    assert group.truth().labels == {"a": ("I",)}
    assert ["cut.csv.gz: cannot be read" in problem for problem in group.problems] == [True]
    assert "settings.json" in caplog.text


def test_a_file_at_the_end_of_a_long_path_is_still_named(tmp_path, caplog):
    folder = tmp_path / ("study " * 20).strip()
    write(folder / "tweets.csv", [{"author": "a", "text": "hello there"}])
    write(folder / "settings.json", [{"pages": 3}])
    open_dataset(folder)
    assert "study/settings.json" in caplog.text


def test_a_language_folder_in_parts(tmp_path, caplog):
    for name in ("en/a", "en/part2/b", "en/out/en/a", "notes/old/c"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"{name}.xml").write_text(planted.author_xml(["x"]))
    assert list(timelines(open_dataset(tmp_path)[0])) == ["a", "b"]
    assert str(tmp_path / "notes" / "old") in caplog.text


def test_a_huge_cell_is_called_that(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_AUTHOR_BYTES", 50)
    (tmp_path / "t.csv").write_text(f'author,text\na,"{"x" * 200}"\nb,y\n,z\n')
    (group,) = open_dataset(tmp_path / "t.csv")
    assert timelines(group) == {"b": ["y"]}
    assert "line 2: a cell is over the limit" in group.problems[0]
    assert "line 4: the row has no author" in group.problems[1]


@pytest.mark.parametrize("filling", ["\n", "x"])
def test_a_truth_file_cannot_expand_without_limit(tmp_path, monkeypatch, filling):
    monkeypatch.setattr(truth, "MAX_TRUTH_CHARACTERS", 20_000)
    with zipfile.ZipFile(tmp_path / "t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("en/a.xml", planted.author_xml(["x"]))
        archive.writestr("en/truth.txt", filling * 30_000)
    with pytest.raises(DataError, match="over the limit"):
        open_dataset(tmp_path / "t.zip")[0].truth()


@pytest.mark.parametrize("label", ["NaN", "NA", "n/a", "#DIV/0!", "I\x07"])
def test_what_cannot_be_a_class(tmp_path, label):
    (tmp_path / "truth.txt").write_text(f"a:::I\nb:::{label}\n")
    with pytest.raises(DataError, match="line 2"):
        truth.read_truth(tmp_path / "truth.txt")


@pytest.mark.parametrize("kind", ["csv", "jsonl", "json"])
def test_a_shuffled_table_is_not_held_in_memory(tmp_path, kind):
    rng = random.Random(0)
    records = [{"author": rng.randrange(50), "text": f"{at}" + "x" * 9_000} for at in range(3_000)]
    path = write(tmp_path / f"t.{kind}", records)
    tracemalloc.start()
    lengths = [len(entry.read().tweets) for entry in open_dataset(path)[0].entries]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (sum(lengths), peak < path.stat().st_size / 2) == (3_000, True)


def test_a_csv_file_imports_no_other_formats_library(tmp_path):
    path = write(tmp_path / "t.csv", [{"author": "a", "text": "x"}])
    code = "import sys, irostereo as i; i.load('ngram').predict(sys.argv[1]); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert not {"pyarrow", "openpyxl", "pandas", "polars"} & set(imported)
