"""What speaks most for each class: what a system names itself, or else words by their tweets."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from irostereo.data.authors import Author
from irostereo.ensemble.members import Ensemble
from irostereo.ensemble.prediction import Timeline
from irostereo.ensemble.voting import choose_members, member_name, member_weights
from irostereo.evaluation.formats import Number, Row
from irostereo.evaluation.tweet_words import WordTally
from irostereo.progress import Advance, scaled
from irostereo.saved.manifest import Language
from irostereo.systems.base import REFIT, Context, Cues, Slot, System


def explain(
    folder: Path,
    part: Language,
    authors: Sequence[Author],
    *,
    members: Sequence[str] | None,
    top: int,
    min_authors: int,
    device: str,
    advance: Advance,
) -> Iterator[Row]:
    """The `top` cues of each system, class and kind. `folder` is the language's."""
    recipe, classes = part.recipe, part.task.class_names
    context = Context("predict", folder, part.task, recipe.seed, device)
    voters = choose_members(member_weights(recipe), members)
    authors = [Timeline.read(author, part).for_members(part) for author in authors]
    for name, system in Ensemble(recipe, context, part.systems).systems.items():
        settings = recipe.systems[name]
        asked = [
            member for member in settings.members if member_name(recipe, name, member) in voters
        ]
        if not asked:
            continue
        folds = [REFIT] if settings.refit else range(part.folds)
        slots = [Slot(member, fold) for fold in folds for member in asked]
        share = scaled(advance, len(asked) / len(voters))
        found = list(map(_against_other_classes, system.cues(authors, slots, share))) or [
            _by_tweet(system, authors, slots, len(classes), settings.authors_per_pass(), share)
        ]
        for at, label in enumerate(classes):
            for cues in found:
                for row in _strongest(cues, at, top, min_authors):
                    yield {"system": name, "class": label, "kind": cues.kind, **row}


def _against_other_classes(cues: Cues) -> Cues:
    """Only differences between logits count. For two classes, these are log-odds."""
    effects = cues.effects
    others = (effects.sum(axis=1, keepdims=True) - effects) / (effects.shape[1] - 1)
    return cues._replace(effects=effects - others)


def _by_tweet(
    system: System,
    authors: Sequence[Author],
    slots: Sequence[Slot],
    classes: int,
    batch_size: int,
    advance: Advance,
) -> Cues:
    """A system that does not score single tweets says only which of an author's tweets stand out.
    A word that is in all of them would count for nothing, so the author's own score counts too."""
    by_tweet, by_author = WordTally(classes), WordTally(classes)
    for start in range(0, len(authors), batch_size):
        batch = authors[start : start + batch_size]
        share = scaled(advance, len(batch) / len(authors))
        for author, outputs in zip(
            batch, system.probabilities(batch, slots, share, explain=True), strict=True
        ):
            if outputs.attributions is not None:
                by_tweet.add(author.tweets, outputs.attributions)
            if outputs.tweets is None:
                vote = np.concatenate(list(outputs.segments.values())).mean(axis=0)
                by_author.add(author.tweets, np.tile(vote, (len(author.tweets), 1)))
    found = [tally.cues() for tally in (by_tweet, by_author) if tally.authors]
    return found[0]._replace(effects=np.mean([cues.effects for cues in found], axis=0))


def _strongest(cues: Cues, label: int, top: int, min_authors: int) -> Iterator[Row]:
    effects = cues.effects[:, label]
    chosen = np.flatnonzero((effects > 1e-9) & (cues.authors >= min_authors))
    for at in chosen[np.argsort(-effects[chosen], kind="stable")[:top]].tolist():
        yield {
            "cue": cues.texts[at],
            "effect": Number(effects[at]),
            "authors": Number(cues.authors[at], "d"),
        }
