"""Field paths: `user.screen_name` finds a nested field, or a flat column spelt in any like way."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from irostereo.data.exports import Paths

Record = Mapping[str, Any]

_SHAPES_KEPT = 1024
_WORD_BREAK = re.compile(r"[\s./-]+|(?<=[a-z])(?=[A-Z])")


@lru_cache(4096)
def plain_name(name: object) -> str:
    """`User ID`, `userId` and `user.id` are all `user_id`."""
    return _WORD_BREAK.sub("_", str(name).strip().strip('"')).lower()


@lru_cache(_SHAPES_KEPT)
def routes(keys: Paths, paths: Paths) -> tuple[tuple[str, str], ...]:
    """For each way that one of `paths` can start: the key, and what is left of the path."""
    by_name = {plain_name(key): key for key in reversed(keys)}
    found = []
    for path in paths:
        parts = path.split(".")
        for cut in range(len(parts), 0, -1):
            head = ".".join(parts[:cut])
            key = head if head in keys else by_name.get(plain_name(head))
            if key is not None:
                found.append((key, ".".join(parts[cut:])))
    return tuple(dict.fromkeys(found))


def values_at(record: Record, paths: Paths) -> list[Any]:
    """The values of those of `paths` that the record has, in their order."""
    return [
        value for key, rest in routes(tuple(record), paths) for value in _follow(record[key], rest)
    ]


def _follow(value: Any, rest: str) -> list[Any]:
    if not rest:
        return [value]
    if isinstance(value, list):
        return [found for item in value for found in _follow(item, rest)]
    return values_at(value, (rest,)) if isinstance(value, dict) else []


def field_names(record: Record, depth: int = 3) -> Iterator[str]:
    """The paths that a user could choose from."""
    for key, value in record.items():
        if isinstance(value, dict) and depth > 1:
            yield from (f"{key}.{name}" for name in field_names(value, depth - 1))
        else:
            yield str(key)


class Picker:
    """`values_at` for several roles at once, which looks at each set of keys only once."""

    def __init__(self, roles: Mapping[str, Paths]) -> None:
        @lru_cache(_SHAPES_KEPT)
        def plan(keys: Paths) -> list[tuple[str, str, str]]:
            return [(role, *route) for role in roles for route in routes(keys, roles[role])]

        self._plan = plan

    def __call__(self, record: Record) -> defaultdict[str, list[Any]]:
        picked: defaultdict[str, list[Any]] = defaultdict(list)
        for role, key, rest in self._plan(tuple(record)):
            picked[role] += _follow(record[key], rest) if rest else [record[key]]
        return picked
