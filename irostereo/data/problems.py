"""What went wrong where, as one message for each cause."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

_PLACES_SHOWN = 10
# Control characters, and those that break or reorder a line in a terminal.
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_UNPRINTABLE = re.compile(f"{CONTROL.pattern}|[\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """`text` with escapes in place of the characters that a terminal would act on."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def _shortened(name: str) -> str:
    """A usual path stays whole, and a longer one keeps its end, where the file is named."""
    return name if len(name) <= 160 else f"{name[:20]}...{name[-57:]}"


def some(names: Iterable[str], shown: int = 3) -> str:
    """A few of `names`, for a message."""
    listed = sorted(names) if isinstance(names, set | frozenset) else list(names)
    text = ", ".join(printable(_shortened(name)) for name in listed[:shown])
    return text if len(listed) <= shown else f"{text} and {len(listed) - shown} more"


class Problems:
    """Counts the places that share a cause, and keeps the first few of them."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._places: defaultdict[str, list[str]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._counts)

    def add(self, place: str, cause: str) -> None:
        self._counts[cause] += 1
        if self._counts[cause] <= _PLACES_SHOWN:
            self._places[cause].append(place)

    def add_message(self, origin: str, message: str) -> None:
        """Takes an error's message of the form `origin[, line N]: cause`."""
        found = re.match(r"(, line \d+)?: ", message[len(origin) :])
        if message.startswith(origin) and found:
            self.add(origin + (found[1] or ""), message[len(origin) + found.end() :])
        else:
            self.add(origin, message)

    def messages(self) -> list[str]:
        messages = []
        for cause, count in self._counts.items():
            first, *others = self._places[cause]
            if count > _PLACES_SHOWN:
                others = [*others[:2], f"and {count - 3:,} more"]
            also = f" (also {'; '.join(others)})" if others else ""
            messages.append(printable(f"{first}: {cause}{also}"))
        return messages
