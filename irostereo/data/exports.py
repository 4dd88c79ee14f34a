"""The known exports. Each is a row of field paths, in order of preference; none has a parser."""

# The defaults are tuples, which instances can share.
# ruff: noqa: RUF009

import re
from dataclasses import dataclass
from typing import Literal

Paths = tuple[str, ...]


def _paths(text: str) -> Paths:
    return tuple(text.split())


@dataclass(frozen=True)
class Export:
    """Where one kind of record keeps its fields. The defaults are those of any other table."""

    name: str
    signature: Paths = ()
    """Fields that tell this export from those after it."""
    author: Paths = _paths(
        "author_id author user_id user username screen_name user.screen_name user.username "
        "author.username author.user_name author.screen_name author.handle handle user_handle "
        "userid screenname twitter_user_id account_id user_name author_name "
        "user.id author.id"
    )
    display: Paths = ()
    """A more readable id, taken if no two authors share one."""
    text: Paths = _paths(
        "extended_tweet.full_text note_tweet.text full_text text tweet tweet_text raw_content "
        "content body"
    )
    title: Paths = ()
    label: Paths = ("label",)
    language: Paths = _paths("lang language tweet_language tweet_lang langs")
    tweet_id: Paths = _paths("tweet_id id_str status_id tweetid")
    row_id: Paths = _paths("id comment_id uri")
    """Might number rows or authors instead, so only rows with the same text too are one."""
    retweet: Paths = _paths(
        "is_retweet retweeted_status retweeted_status.id retweeted_status.id_str retweeted_tweet "
        "referenced_tweets.retweeted.id retweet_id retweeted_id retweet_status_id retweet_tweetid "
        "retweeted_tweet_id is_repost"
    )
    """Filled, or true, for a retweet."""
    flag: Paths = ("retweet",)
    """As `retweet`, unless the table shows it to be a count."""
    kind: Paths = _paths("referenced_tweets.type type tweet_type post_type reference_type")
    """Is one of `RETWEET_KINDS` for a retweet."""
    retweeted: Paths = _paths(
        "retweeted_username retweeted_status.user.screen_name retweeted_tweet.user.username "
        "retweet_screen_name"
    )
    retweeter: Paths = ()
    """Takes the place of `author`, where that is whose post was passed on."""
    markup: Literal["plain", "html", "escaped"] = "plain"


EXPORTS = (
    Export("snscrape", ("_type", "user.username"), tweet_id=("id",)),
    Export(
        "twarc-csv",
        ("referenced_tweets.retweeted.id", "author_id"),
        tweet_id=("id",),
        markup="escaped",
    ),
    Export(
        "Twitter API v1.1",
        ("id_str", "user.screen_name"),
        author=_paths("user.id_str user.id user.screen_name"),
    ),
    Export("Twitter API v2", ("edit_history_tweet_ids",), tweet_id=("id",)),
    Export("twint", _paths("conversation_id username tweet"), tweet_id=("id",)),
    Export(
        "Bluesky",
        ("record.text",),
        author=_paths("author.handle author.did did"),
        text=("record.text",),
        language=("record.langs",),
        tweet_id=("uri",),
        retweet=("reason.by",),
        retweeted=("author.handle",),
        retweeter=("reason.by.handle",),
    ),
    Export(
        "Mastodon archive",
        ("actor", "object"),
        author=("actor",),
        display=("actor",),
        text=("object.content",),
        tweet_id=("object.id",),
        retweeted=("object",),
        markup="html",
    ),
    Export(
        "Mastodon API",
        ("account.acct", "content"),
        author=("account.acct",),
        text=("content", "reblog.content"),
        tweet_id=("uri", "id"),
        retweet=("reblog", "reblog.id"),
        retweeted=("reblog.account.acct",),
        markup="html",
    ),
    Export(
        "Reddit",
        ("subreddit", "selftext"),
        text=("body", "selftext"),
        title=("title",),
        retweet=("crosspost_parent",),
    ),
    Export("PAN 2023", ("twitter_user_id",), label=("label", "class")),
    Export("table", display=("author",)),
)

# Pages, envelopes and timelines: what these hold are the records.
CONTAINERS = _paths(
    "data children statuses tweets tweet texts posts post feed ordered_items items results "
    "records hits"
)
# A record with no other fields is an empty page, or a stream's notice.
NOTICES = frozenset(_paths("meta errors __twarc delete limit info scrub_geo status_withheld"))
RETWEET_KINDS = frozenset(_paths("retweet retweeted repost reblog announce"))
DELETED = frozenset(["[deleted]", "[removed]"])
# Mastodon names accounts and posts by their address.
ACCOUNT_IN_ADDRESS = re.compile(r"https?://.*?/(?:users/|@)([^/]+).*")

# X's and Mastodon's own archives: the files with the posts. Likes and messages lie beside them.
ARCHIVED_POSTS = re.compile(r"tweets?(-part\d+)?\.js|outbox\.json")
ARCHIVED_ACCOUNT = ("account.js", ("account.username", "account.account_id"))
