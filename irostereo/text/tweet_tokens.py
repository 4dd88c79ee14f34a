"""NLTK's tweet tokenizer, without the rest of NLTK, whose import takes a second."""

import builtins
from collections.abc import Callable, Sequence
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any


def tweet_tokens(text: str) -> list[str]:
    return _tokenizer()(text)


@cache
def _tokenizer() -> Callable[[str], list[str]]:
    tokenize: Callable[[str], list[str]] = _alone("tokenize/casual").TweetTokenizer().tokenize
    return tokenize


def _alone(name: str) -> ModuleType:
    """A private copy of one of NLTK's modules. A program's own `import nltk` is not affected."""
    package = find_spec("nltk")
    assert package and package.origin
    path = Path(package.origin).parent / name
    spec = PathFinder.find_spec(path.name, [str(path.parent)])
    assert spec and spec.loader
    module = module_from_spec(spec)
    vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}
    spec.loader.exec_module(module)
    return module


def _import(
    name: str, globals: Any = None, locals: Any = None, names: Sequence[str] = (), level: int = 0
) -> Any:
    """Whatever else a later release imports takes the usual, slow way."""
    if (name, names) == ("nltk.tokenize.api", ("TokenizerI",)):
        return SimpleNamespace(TokenizerI=object)
    if (name, names) == ("nltk", ("redos",)):
        return SimpleNamespace(redos=_alone("redos"))
    return __import__(name, globals, locals, names, level)
