import csv
import json
import zipfile

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from irostereo.data import pan
from irostereo.data.answers import answer_name
from irostereo.data.authors import Author, make_author
from irostereo.data.datasets import open_dataset
from irostereo.data.pan import parse_author
from irostereo.data.task import unify_spelling
from irostereo.data.truth import read_truth, spelled_as
from irostereo.errors import DataError
from tests import planted

TWEETS = ("café, <b> & co", "two\nlines")
CLEAN = planted.author_xml(TWEETS)
tweets = st.lists(
    st.text("aé😂 ,;\t\"'\n<&=\u2028", max_size=12).map("x{}x".format), min_size=1, max_size=4
)


def read(source):
    return [entry.read() for group in open_dataset(source) for entry in group.entries]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        f'<?xml version="1.0" encoding="windows-1252"?>{CLEAN}'.encode("cp1252"),
        CLEAN.replace('"en"', '"EN"').encode(),
        CLEAN.replace('"en"', '"en-GB" class="I" xmlns="urn:x"').encode(),
        CLEAN.replace(' lang="en"', "").encode(),
        CLEAN.replace("two", "t<!-- note -->wo").encode(),
        CLEAN.replace("<documents>", "<documents><document/><document> </document>").encode(),
        CLEAN.replace("é", "e\u0301").encode(),
        f'<!DOCTYPE author SYSTEM "missing.dtd">{CLEAN}'.encode(),
    ],
)
def test_saved_forms_of_an_author_file(content):
    assert parse_author(content, "a", "en", "a.xml") == Author("a", "en", TWEETS)


def test_non_breaking_spaces_are_plain_ones():
    assert make_author("a", "en", ["\xa0oh\xa0good"], "here").tweets == ("oh good",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN[:-30], "a.xml, line 5: malformed XML"),
        ("", "malformed XML"),
        (CLEAN.replace("&amp;", "&"), "line 3: malformed XML"),
        (CLEAN.replace("<documents>", "<documents><tweet>lost</tweet>"), "line 2: text outside"),
        (CLEAN.replace('"en"', '"es"'), "its folder is for 'en'"),
        (CLEAN.replace('"en"', '"../x"'), "not a language code"),
        (planted.author_xml(["x" * 100_001]), "over 100,000 characters"),
    ],
    ids=range(7),
)
def test_unusable_author_files(content, message):
    with pytest.raises(DataError, match=message):
        parse_author(content.encode(), "a", "en", "a.xml")


def test_an_entity_reads_no_file(tmp_path):
    (tmp_path / "private").write_text("hidden words")
    doctype = f'<!DOCTYPE author [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    with pytest.raises(DataError, match="custom entities") as caught:
        parse_author((doctype + CLEAN.replace("two", "&e;")).encode(), "a", "en", "a.xml")
    assert "hidden" not in str(caught.value)


@given(st.lists(st.text("./\\aé😂", min_size=1, max_size=4) | st.just("😂" * 300), unique=True))
def test_an_id_cannot_leave_the_output_folder_or_take_anothers_file(ids):
    names = [answer_name(make_author(name, "en", ["text"], "here").id) for name in ids]
    assert len(set(names)) == len(ids)
    for name in names:
        assert not set(name) & set("/\\")
        assert not name.startswith(".")
        assert len(name.encode()) < 255


@pytest.mark.parametrize("name", ["", "a\0", "a\x9b", "x" * 1001], ids=range(4))
def test_unusable_ids(name):
    with pytest.raises(DataError, match=r"here: .* id "):
        make_author(name, "en", ["text"], "here")


@pytest.mark.parametrize("packed", [False, True])
def test_a_download_with_its_litter(tmp_path, packed):
    files = {
        "pan/en/j.doe\u0301.XML": CLEAN,
        "pan/en/._a.xml": "junk",
        "pan/en/.DS_Store": "junk",
        "pan/en.txt": "\ufeff\r\n j.dóe ::: I \r\n\r\n".replace("dóe", "doé"),
        "__MACOSX/pan/en/._a.xml": "junk",
    }
    with zipfile.ZipFile(tmp_path / "pan.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        archive.extractall(tmp_path / "folder")
    source = tmp_path / ("pan.zip" if packed else "folder")
    assert read(source) == [Author("j.doé", "en", TWEETS)]
    assert open_dataset(source)[0].truth().labels == {"j.doé": ("I",)}


def test_two_files_with_one_id_are_both_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "pan.zip", "w") as archive:
        archive.writestr("en/a.xml", CLEAN)
        archive.writestr("en/a.XML", CLEAN)
    entries = open_dataset(tmp_path / "pan.zip")[0].entries
    assert len(entries) == 2
    for entry in entries:
        with pytest.raises(DataError, match="2 files have the id a"):
            entry.read()


def test_an_oversized_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(pan, "MAX_AUTHOR_BYTES", 50)
    (tmp_path / "a.xml").write_text(CLEAN, "utf-8")
    with pytest.raises(DataError, match="over the limit"):
        read(tmp_path)


def test_an_empty_folder(tmp_path):
    with pytest.raises(DataError, match=r"no <id>\.xml files"):
        open_dataset(tmp_path)


def test_letter_case_in_a_truth_file(tmp_path):
    (tmp_path / "truth.txt").write_text("AB:::NI\nc:::ni\nd:::NI\ne:::I")
    truth = spelled_as(read_truth(tmp_path / "truth.txt"), {"ab", "c", "d", "e"})
    assert list(truth) == ["ab", "c", "d", "e"]
    assert unify_spelling(list(truth.values())) == [("NI",), ("NI",), ("NI",), ("I",)]


@given(
    st.dictionaries(st.sampled_from(["007", "b c", "é"]), tweets, min_size=1),
    st.sampled_from(",;\t"),
)
@example({"007": ["x\n;\tx"]}, "\t")
def test_every_form_of_input_gives_the_same_authors(tmp_path_factory, authors, delimiter):
    folder = tmp_path_factory.mktemp("forms")
    authors = dict(sorted(authors.items()))
    rows = [(name, tweet) for name, timeline in authors.items() for tweet in timeline]
    with (folder / "t.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=delimiter).writerows(
            [("Export",), (), (" Author", "TEXT"), *rows, ("", "")]
        )
    lines = (json.dumps({"author": name, "text": text}, ensure_ascii=False) for name, text in rows)
    (folder / "t.jsonl").write_text("\n".join(lines), "utf-8")
    for name, timeline in authors.items():
        (folder / f"{name}.xml").write_text(planted.author_xml(timeline, ""), "utf-8")
    expected = [Author(name, None, tuple(timeline)) for name, timeline in authors.items()]
    for source in (folder, folder / "t.csv", folder / "t.jsonl", authors):
        assert read(source) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"author,text\na,one, two", "line 2: more cells"),
        ("t.csv", b"author,text,,\na,one, two,", "line 2: more cells"),
        ("t.csv", b"author,text\na,caf\xe9", "line 2: not UTF-8"),
        ("t.csv", b"author,text\n1.23E+17,hi", "rounded the id"),
        (
            "t.csv",
            b"who,what\na,b",
            "no author column and no text column; the columns are who, what",
        ),
        ("t.csv", b"author,text,label\na,one,I\na,two,NI", "line 3: a has two labels"),
        ("t.csv", b"author,text,Text\na,b,c", "two columns are named text"),
        ("t.csv", b"author,text,label\na,b,I\x01", "line 2: the label .* holds a control"),
        ("t.csv", "author,text\na,b".encode("utf-16"), "not UTF-8 .* --encoding"),
        ("t.csv", b"", "no tweets"),
        ("t.csv", b"Export\nwho,what\na,text\nb,hi", "the columns are who, what"),
        ("t.csv.gz", b"author,text", "cannot be read"),
        ("t.parquet", b"author,text", "cannot be read as Parquet"),
        ("t.xlsx", b"author,text", "cannot be read"),
        ("t.jsonl", b'{"author": "a", "text": ["b"]}', "line 1: text must be text"),
        ("t.zip", b"not an archive", "cannot be read"),
    ],
)
def test_unusable_tables(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=message):
        open_dataset(tmp_path / name)[0].truth()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", 'author,text\na,"open\nb,two', "line 2: a double quote"),
        ("t.csv", 'author,text\na,"Great" news\nb,"two"', "line 2: a double quote"),
        ("t.csv", "author,text\nb,two\n,orphan", "line 3: the row has no author"),
        ("t.csv", "author,text\nb,two\nNA,orphan", "line 3: the row has no author"),
        ("t.csv", "author,text\nb,two\n[deleted],orphan", "line 3: the row has no author"),
        ("t.csv", "author,text\na,x, y\nb,two", "line 2: more cells"),
        ("t.csv", f"author,text\nb,two\nb,{'x' * 100_001}", "line 3: a tweet is over"),
        ("t.tsv", "author\ttext\nb\ttwo\nthe rest of it", "line 3: the row has no text"),
        ("t.jsonl", '{"author": "b", "text": "two"}\n{"author"', "line 2: malformed JSON"),
        ("t.jsonl", '{"author\n{"author": "b", "text": "two"}', "line 1: malformed JSON"),
        ("t.json", '[{"author": "b", "text": "two"},\n{"author', "line 2: malformed JSON"),
        ("t.json", '[{"author": "b", "text": "two"},\n\n5]', "line 3: expected a JSON object"),
    ],
    ids=range(12),
)
def test_a_bad_row_costs_only_itself(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    (group,) = open_dataset(tmp_path / name)
    assert [entry.read() for entry in group.entries] == [Author("b", None, ("two",))]
    (problem,) = group.problems
    assert message in problem


def test_a_string_is_not_a_timeline():
    with pytest.raises(DataError, match="list of strings"):
        read({"a": "one tweet"})
