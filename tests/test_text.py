import re
import zlib
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irostereo.errors import OutputError
from irostereo.text import language, ngrams
from irostereo.text.masking import looks_masked, mask
from irostereo.text.schemes import SCHEMES, bertweet, scheme1, scheme2, scheme3
from irostereo.text.segments import Segments, blocks, cut_passages, group_passages, windows

TWEET = "#USER# I can’t WAIT &amp; it's 5 p.m.…\n😂 #HASHTAG#  #URL#"
texts = st.lists(st.text("ab c", min_size=1, max_size=40), min_size=1, max_size=12)


def letters(batch):
    return [[ord(letter) for letter in text] for text in batch]


def test_scheme_1():
    assert scheme1(TWEET) == "I can’t WAIT & it's 5 p.m.… :face_with_tears_of_joy:"


def test_scheme_2():
    assert (
        scheme2(TWEET)
        == "@USER I can't WAIT & it 's 5 p.m ... :face_with_tears_of_joy: #HASHTAG HTTPURL"
    )
    assert scheme2("@someone don't, we've https://example.org/a") == "@USER do n't , we 've HTTPURL"


def test_the_winners_scheme_differs_from_scheme_2_in_three_ways():
    assert bertweet(TWEET) == scheme2(TWEET)
    tweet = "see you @ 5 ❤\ufe0f #HASHTAG#'s"
    assert bertweet(tweet) == "see you @USER 5 :red_heart: #HASHTAG 's"
    assert scheme2(tweet) == "see you @ 5 :red_heart: \ufe0f #HASHTAG ' s"


def test_scheme_3():
    assert (
        scheme3("#USER# The 2 GREAT cats, and a dog! 😂") == "great cats dog face_with_tears_of_joy"
    )


def test_emoji_keep_the_names_that_bertweet_knows():
    assert scheme2("🤗 😡") == ":hugging_face: :pouting_face:"


@given(st.text(max_size=80))
def test_every_scheme_takes_any_text(text):
    for scheme in SCHEMES.values():
        assert scheme(text).encode().decode() == scheme(text)


def test_a_character_reference_cannot_make_unencodable_text():
    assert scheme2("a &#55357; b").encode()


def test_one_enormous_token_is_kept_whole():
    assert scheme2("12" * 20_000).replace(" ", "") == "12" * 20_000


def test_masking():
    raw = "@a_1 mail me@example.org, see https://t.co/x1. #Día #1 &#39; (www.example.org)"
    assert mask(raw) == "#USER# mail me@example.org, see #URL#. #HASHTAG# #1 &#39; (#URL#)"
    assert looks_masked([mask(raw)])
    assert not looks_masked([raw])


@given(st.lists(st.sampled_from(["@a", "#b", "#USER#", "#URL#", "http://c.d", "e", " ", "."])))
def test_masking_twice_changes_nothing(parts):
    masked = mask("".join(parts))
    assert mask(masked) == masked


@given(st.lists(st.integers(1, 30), max_size=60), st.integers(1, 50), st.integers(0, 49))
def test_windows_cover_everything_in_order_and_fit(sizes, length, overlap):
    found = windows(sizes, length, overlap % length)
    assert {item for run in found for item in run} == set(range(len(sizes)))
    assert all(sum(sizes[item] for item in run) <= length or len(run) == 1 for run in found)
    assert [run.stop for run in found] == sorted({run.stop for run in found})
    for before, after in pairwise(found[:-1]):
        assert sum(sizes[after.start : before.stop]) <= overlap % length


def test_the_papers_windows():
    assert windows([1] * 1300, 500, 128) == [
        range(500),
        range(372, 872),
        range(744, 1244),
        range(800, 1300),
    ]


@given(texts)
def test_token_windows_rebuild_the_timeline(tweets):
    stream = letters([" ".join(tweets)])[0]
    tokens, *_ = cut_passages(
        tweets, Segments(unit="tokens", length=20, overlap=0, max_tokens=12), letters
    )
    assert max(map(len, tokens)) <= 10
    head = [token for passage in tokens[:-1] for token in passage]
    assert head == stream[: len(head)]
    assert tokens[-1] == stream[-10:]
    assert len(head) + len(tokens[-1]) >= len(stream)


@given(texts, st.randoms())
def test_tweet_windows_cover_every_token_in_any_order(tweets, rng):
    settings = Segments(encode="tweet", unit="tokens", length=25, overlap=5, max_tokens=12)
    tokens, sizes, _ = cut_passages(tweets, settings, letters)
    assert [token for passage in tokens for token in passage] == letters(["".join(tweets)])[0]
    order = rng.sample(range(len(sizes)), len(sizes))
    assert {at for segment in group_passages(sizes, 25, 5, order) for at in segment} == set(order)


def test_word_windows_are_cut_as_published():
    settings = Segments(unit="words", length=3, overlap=1, max_tokens=8)
    assert cut_passages(["aa bb", "cc dd ee"], settings, letters).tokens == letters(
        ["aa bb ", "cc dd "]
    )


def test_only_huge_timelines_are_split_into_blocks():
    assert len(blocks(["x" * 280] * 200)) == 1
    tweets = [f"{number:0100}" for number in range(5000)]
    parts = blocks(tweets)
    assert [tweet for part in parts for tweet in part] == tweets
    assert {len(part) for part in parts} == {1000}


@given(texts)
def test_hashed_ngrams_count_like_real_ones(tweets):
    marked = [f"<{tweet}>" for tweet in tweets]
    real = Counter(
        text[at : at + n] for text in marked for n in (2, 3, 4) for at in range(len(text) - n + 1)
    )
    counted = ngrams.count(ngrams.ngrams(ngrams.characters(tweets), 2, 4))
    assert sorted(counted.counts) == sorted(real.values())


def test_words_are_lower_cased_and_punctuation_counts():
    found = ngrams.words(["Hi!", "", "hi"])
    assert found.codes.tolist() == [zlib.crc32(word) for word in (b"hi", b"!", b"hi")]
    assert np.array_equal(found.tweet, [0, 0, 2])


_MASKING_PARTS = [
    *("#USER#", "#URL", "#", "@", "a", "1", "é", " ", "&", ".", "/", "h", "w", "p"),
    *("wwW.", "Www.", "http://", "HTTPſ://", "pic.twitter.com/", "Pİc.twitter.COM/"),
]
_PLAIN_MASKING = re.compile(
    r"(?P<kept>#(?:USER|URL|HASHTAG)#)"
    r"|(?P<URL>(?i:https?://|\bwww\.|\bpic\.twitter\.com/)\S*[^\s.,;:!?)\]\"'”’])"
    r"|(?P<USER>(?<![\w#])@[A-Za-z0-9_]+)"
    r"|(?P<HASHTAG>(?<!&)#(?=\d*[^\W\d])\w+)"
)


def test_the_shortcuts_in_masking_skip_nothing():
    for tweet in map("".join, product(_MASKING_PARTS, repeat=3)):
        for kinds in (("URL",), ("USER", "URL"), ("USER", "URL", "HASHTAG")):
            assert mask(tweet, kinds) == _masked_plainly(tweet, kinds)


@given(st.lists(st.sampled_from(_MASKING_PARTS), min_size=4, max_size=20).map("".join))
def test_masking_is_that_of_the_plain_pattern(tweet):
    assert mask(tweet) == _masked_plainly(tweet, ("USER", "URL", "HASHTAG"))


def _masked_plainly(tweet, kinds):
    return _PLAIN_MASKING.sub(
        lambda hit: f"#{hit.lastgroup}#" if hit.lastgroup in kinds else hit[0], tweet
    )


@given(st.lists(st.text("ab 😂", max_size=6), max_size=4), st.integers(1, 3), st.integers(0, 3))
def test_counting_at_once_equals_counting_the_ngrams(tweets, shortest, more):
    for symbols in (ngrams.words(tweets), ngrams.characters(tweets)):
        at_once = ngrams.count_ngrams(symbols, shortest, shortest + more)
        each = Counter(ngrams.ngrams(symbols, shortest, shortest + more).codes.tolist())
        assert list(zip(*at_once, strict=True)) == sorted(each.items())


def test_words_of_every_length_have_zlibs_checksum():
    words = [(letter * 70)[:size] for size in range(1, 70) for letter in ("az", "я")]
    found = ngrams.words([(" " * 50).join(words)])
    assert found.codes.tolist() == [zlib.crc32(word.encode()) for word in words]


@given(
    st.lists(st.text(st.characters(codec="utf-8") | st.sampled_from("a_ İ\x00\x1c²")), max_size=4)
)
def test_words_are_those_of_the_plain_pattern(tweets):
    expected = [
        (zlib.crc32(word.encode()), at)
        for at, tweet in enumerate(tweets)
        for word in re.findall(r"\w+|[^\w\s]", tweet.lower())
    ]
    assert list(zip(*ngrams.words(tweets), strict=True)) == expected


def test_identifying_a_language_says_what_to_do_without_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    language._identifier.cache_clear()
    with pytest.raises(OutputError, match="give --lang, or set TMPDIR"):
        language.plain_language([f"{first}{second}word" for first in "abcde" for second in "fghij"])
