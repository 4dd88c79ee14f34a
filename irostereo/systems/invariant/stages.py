"""One fold's trained networks. Each is trained at most once, saved, and shared by all members."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from irostereo.classical.tfidf import frequent_hashes
from irostereo.data.authors import Author
from irostereo.nn.attribution import row_attributions
from irostereo.nn.hardware import Hardware
from irostereo.nn.loop import fit, seeded
from irostereo.nn.losses import WeightedLoss
from irostereo.nn.settings import Stage
from irostereo.nn.weights import load_weights, save_weights
from irostereo.progress import Epoch, Progress, log
from irostereo.store import Array, read_arrays
from irostereo.systems.base import REFIT, Context, Labelled, Slot
from irostereo.systems.invariant import networks
from irostereo.systems.invariant.settings import InvariantSettings
from irostereo.systems.invariant.tokens import TokenCache
from irostereo.systems.invariant.word_vectors import word_table
from irostereo.text.ngrams import Counts

Network = TypeVar("Network", bound=nn.Module)

_TWEETS_AT_ONCE = 1000


class Stages:
    """An `encoding` names the views of a tweet that are joined: `w2v`, `w2v-syn` and so on."""

    def __init__(
        self,
        settings: InvariantSettings,
        context: Context,
        hardware: Hardware,
        tokens: TokenCache,
        fold: int,
    ) -> None:
        self._tokens = tokens
        self._settings = settings
        self._context = context
        self._hardware = hardware
        self._fold = fold
        self._title = "refit" if fold == REFIT else f"fold {fold}"
        self._classes = len(context.task.classes)
        self._networks: dict[str, Any] = {}
        self._tweet_vectors: dict[tuple[str, Author], Tensor] = {}

    def train_bue(self, encoding: str, train: Labelled) -> list[Epoch]:
        for view in encoding.split("-"):
            if not self._file(view).exists():
                self._train_tweet_encoder(view, train)
        if self._file(name := f"{encoding}-bue").exists():
            return []
        timelines = [self._timeline(encoding, author) for author in train.authors]
        settings, loss = self._settings.bue, self._loss(train.truth)

        def losses(batch: Sequence[int]) -> Tensor:
            size = settings.sampled_tweets
            samples = [timelines[at][torch.randperm(len(timelines[at]))[:size]] for at in batch]
            return loss(model.output(model(samples)), train.truth[batch])

        with seeded(self._seed(name)) as rng:
            model = networks.BaseUserEncoder(timelines[0].shape[1], self._classes, settings)
            sample = torch.cat([timeline[:20] for timeline in timelines]).float()
            model.centre, model.spread = sample.mean(dim=0), sample.std(dim=0) + 0.01
            history = self._fit(name, model, settings.training, len(timelines), losses, rng)
        if settings.skip:
            with torch.no_grad(), self._hardware.autocast():
                model.balance(timelines)
        save_weights(model, self._file(name))
        return history

    def train_due(self, encoding: str, authors: Sequence[Author], is_second: Array) -> list[Epoch]:
        if self._file(name := f"{encoding}-due").exists():
            return []
        users = torch.from_numpy(self.user_vectors(encoding, "bue", authors)).to(
            self._hardware.device
        )
        targets = torch.from_numpy(is_second).long().to(users.device)

        def losses(batch: Sequence[int]) -> Tensor:
            return model.losses(users[list(batch)], targets[list(batch)])

        with seeded(self._seed(name)) as rng:
            model = networks.DiscriminativeUserEncoder(users.shape[1], self._settings.bue)
            history = self._fit(name, model, self._settings.due, len(users), losses, rng)
        save_weights(model, self._file(name))
        return history

    def user_vectors(self, encoding: str, user: str, authors: Sequence[Author]) -> Array:
        """One author at a time, so that none can change another's vector."""
        with torch.no_grad(), self._hardware.autocast():
            vectors = [
                self._user(encoding, user, self._timeline(encoding, author)) for author in authors
            ]
        return torch.stack(vectors).cpu().numpy()

    def attributions(self, encoding: str, user: str, author: Author, slopes: Array) -> Array:
        """Each tweet's part in the score `user vector @ slopes`."""
        direction = torch.from_numpy(slopes).float().to(self._hardware.device)
        timeline = self._timeline(encoding, author).float()
        # Measured from the author's average tweet, which is what would take a tweet's place.
        average = timeline.mean(dim=0)
        with self._hardware.autocast():
            return row_attributions(
                lambda rows: self._user(encoding, user, rows + average) @ direction,
                timeline - average,
            )

    def _user(self, encoding: str, user: str, timeline: Tensor) -> Tensor:
        settings = self._settings.bue
        base = self._loaded(
            f"{encoding}-bue",
            lambda: networks.BaseUserEncoder(timeline.shape[1], self._classes, settings),
        )
        vector = base.user_vector(timeline)
        if user != "bue":
            vector = self._loaded(
                f"{encoding}-due", lambda: networks.DiscriminativeUserEncoder(len(vector), settings)
            )(vector)
        return vector

    def _timeline(self, encoding: str, author: Author) -> Tensor:
        if self._context.mode == "predict" and any(
            other is not author for _, other in self._tweet_vectors
        ):
            self._tweet_vectors.clear()
        views = encoding.split("-")
        for view in views:
            if (view, author) not in self._tweet_vectors:
                self._tweet_vectors[view, author] = self._encode_tweets(view, author)
        return torch.cat([self._tweet_vectors[view, author] for view in views], dim=1)

    def _encode_tweets(self, view: str, author: Author) -> Tensor:
        def blank() -> networks.TweetEncoder:
            saved = read_arrays(self._file(view))
            return self._new_tweet_encoder(
                view, saved["vocabulary"], saved["embedding.weight"].shape[1]
            )

        model, tweets = self._loaded(view, blank), self._tokens.of(author, view)
        vectors = []
        with torch.no_grad(), self._hardware.autocast():
            for start in range(0, len(tweets), _TWEETS_AT_ONCE):
                rows = model.rows(tweets[start : start + _TWEETS_AT_ONCE])
                vectors.append(
                    model(rows.to(self._hardware.device)).to("cpu", self._hardware.dtype)
                )
        return torch.cat(vectors)

    def _new_tweet_encoder(
        self, view: str, vocabulary: Array, vector_size: int = 0
    ) -> networks.TweetEncoder:
        if view == "w2v":
            return networks.WordMean(vocabulary, vector_size)
        kind = networks.ShapeEncoder if view == "syn" else networks.CharacterEncoder
        return kind(vocabulary, self._classes)

    def _train_tweet_encoder(self, view: str, train: Labelled) -> None:
        log.info("%s: the %s tweet encoder, on %d authors", self._title, view, len(train.authors))
        with seeded(self._seed(view)) as rng:
            if view == "w2v":
                vocabulary, vectors = word_table(
                    self._settings.word_vectors,
                    [author.tweets for author in train.authors],
                    self._seed(view),
                )
                model = self._new_tweet_encoder(view, vocabulary, vectors.shape[1])
                model.embedding.weight.data[2:] = torch.from_numpy(vectors)
                save_weights(model, self._file(view))
                return
            samples = [self._sample(self._tokens.of(author, view), rng) for author in train.authors]
            symbols = [tweet for sample in samples for tweet in sample]
            distinct = [Counts(codes, codes) for codes in map(np.unique, symbols)]
            model = self._new_tweet_encoder(view, frequent_hashes(distinct, min_df=2).hashes)
            # Each tweet is labelled with its author's class.
            truth = np.repeat(train.truth, list(map(len, samples)))
            loss = self._loss(truth)

            def losses(batch: Sequence[int]) -> Tensor:
                rows = model.rows([symbols[at] for at in batch]).to(self._hardware.device)
                return loss(model.get_submodule("output")(model(rows)), truth[batch])

            self._fit(view, model, self._settings.tweet_training, len(symbols), losses, rng)
        save_weights(model, self._file(view))

    def _sample(self, tweets: list[Array], rng: random.Random) -> list[Array]:
        limit = self._settings.tweets_per_author
        return tweets if limit == "all" else rng.sample(tweets, min(limit, len(tweets)))

    def _fit(
        self,
        name: str,
        model: nn.Module,
        stage: Stage,
        count: int,
        losses: Callable[[Sequence[int]], Tensor],
        rng: random.Random,
    ) -> list[Epoch]:
        return fit(
            self._hardware.place(model),
            stage,
            self._hardware,
            examples=lambda epoch: range(count),
            losses=losses,
            validate=None,
            rng=rng,
            advance=Progress(f"{self._title}, {name} network"),
        )

    def _loaded(self, name: str, blank: Callable[[], Network]) -> Network:
        if name not in self._networks:
            load_weights(model := blank(), self._file(name))
            self._networks[name] = self._hardware.place(model.requires_grad_(False))
        network: Network = self._networks[name]
        return network

    def _loss(self, truth: Array) -> WeightedLoss:
        return WeightedLoss(self._context.task.class_weights(truth))

    def _file(self, name: str) -> Path:
        return self._context.file(Slot(f"{name}-network", self._fold))

    def _seed(self, name: str) -> int:
        return self._context.seed_for(name, self._fold)
