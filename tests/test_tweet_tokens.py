from hypothesis import given
from hypothesis import strategies as st
from nltk.tokenize import TweetTokenizer

from irostereo.text.tweet_tokens import tweet_tokens

PIECES = [
    " ",
    ":-)",
    "@bo",
    "#tag",
    "&amp;",
    "...",
    "555 123 4567",
    "it's",
    "👍🏽",
    "a.org/b",
    "!!!!!",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4)).map("".join))
def test_the_private_tokenizer_is_nltks(text):
    assert tweet_tokens(text) == TweetTokenizer().tokenize(text)
