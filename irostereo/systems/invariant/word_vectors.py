"""Word vectors from gensim: read from a word2vec file, or trained on the training tweets."""

from collections import Counter
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from irostereo.classical.look_up import look_up
from irostereo.errors import DataError, RecipeError
from irostereo.store import Array
from irostereo.systems.invariant.settings import WordVectors
from irostereo.systems.invariant.tokens import hashed, words

# Keeps whitening defined where the tweets use few of a file's words, or none.
_PRIOR_COUNT = 1e-3


def check_word_vectors(settings: WordVectors) -> None:
    if find_spec("gensim") is None:
        raise RecipeError(
            "training this needs gensim; in the project's folder, run: pip install '.[gensim]'"
        )
    if settings.file and not Path(settings.file).expanduser().is_file():
        raise DataError(f"{settings.file}: no such word2vec file")


def word_table(
    settings: WordVectors, timelines: Sequence[Sequence[str]], seed: int
) -> tuple[Array, Array]:
    """Ascending hashes of lower-cased words, and their vectors."""
    from gensim.models import KeyedVectors, Word2Vec

    if settings.file:
        path = Path(settings.file).expanduser()
        try:
            vectors = KeyedVectors.load_word2vec_format(
                str(path), binary=".bin" in path.suffixes, limit=settings.limit
            )
        except (OSError, ValueError, EOFError) as error:
            raise DataError(
                f"{path}: not a word2vec file (a name with .bin is read as binary, "
                f"any other as text): {error}"
            ) from error
    else:
        # One worker, because gensim's threads would make each run different.
        model = Word2Vec(
            vector_size=settings.size, min_count=settings.min_count, sg=1, seed=seed, workers=1
        )
        by_author = [list(map(words, tweets)) for tweets in timelines]
        users = Counter(word for tweets in by_author for word in set().union(*tweets))
        # A word that one author alone uses would give that author away in a shared model.
        sentences = [
            [word for word in tweet if users[word] > 1] for tweets in by_author for tweet in tweets
        ]
        model.build_vocab(sentences)
        if not len(model.wv):
            raise DataError(f"no word occurs {settings.min_count} times, in two or more authors")
        model.train(sentences, total_examples=len(sentences), epochs=settings.epochs)
        vectors = model.wv
    # Where a file has a word in several cases, the lower-case one wins, then the commonest.
    keys = [key or "" for key in vectors.index_to_key]
    order = np.array(sorted(range(len(keys)), key=lambda at: keys[at] != keys[at].lower()))
    hashes, first = np.unique(hashed(keys[at].lower() for at in order), return_index=True)
    table = vectors.vectors[order[first]]
    if settings.whiten:
        used = hashed(word for tweets in timelines for tweet in tweets for word in words(tweet))
        table = whitened(table, np.bincount(look_up(hashes, used)[1], minlength=len(table)))
    return hashes, table


def whitened(vectors: Array, counts: Array) -> Array:
    """Centred, uncorrelated and of equal variance, in a text that has each word `counts` times.

    Otherwise a few directions, mostly of frequency and topic, make up every distance.
    """
    shares = (counts + _PRIOR_COUNT) / (counts + _PRIOR_COUNT).sum()
    centred = vectors - shares @ vectors
    variances, axes = np.linalg.eigh((centred.T * shares) @ centred)
    floor = 1e-4 * (variances.max() or 1)
    return np.asarray(centred @ axes / np.sqrt(variances + floor), dtype=np.float32)
