"""Examples as the windows and answers that a network is shown."""

import random
from collections import defaultdict
from collections.abc import Sequence

from offramp_models.data import augmentation, sampling
from offramp_models.data.examples import Example
from offramp_models.data.lexicon import Lexicon
from offramp_models.families.loop import UNKNOWN, Lesson
from offramp_models.families.settings import Schedule
from offramp_models.scores import LABELS, TARGETS, TYPES
from offramp_models.text.tokens import Ids, Windows


def lessons_from(examples: Sequence[Example], windows: Windows, schedule: Schedule) -> list[Lesson]:
    """A lesson for each cleaned example; of a long one, its first window."""
    rng = random.Random(schedule.seed)
    odds = {name: sampling.log_odds(rows) for name, rows in sampling.by_source(examples).items()}
    # Next to mixed sources, one with a single label would teach only how to recognise its style.
    mixed = any(value is not None for value in odds.values())
    texts = [
        augmentation.disguise(row.text, rng) if rng.random() < schedule.disguised else row.text
        for row in examples
    ]
    rows = list(zip(examples, windows.tokens(texts), strict=True))
    harmless = _mildest(rows)

    lessons = []
    for example, tokens in rows:
        prior = odds[example.source]
        side_heads_only = prior is None and mixed and example.type is not None
        buried = rng.random() < schedule.buried
        shown = (
            augmentation.bury(tokens, harmless.get(example.source, []), windows.room, rng)
            if buried
            else tokens
        )
        lessons.append(
            Lesson(
                ids=windows.first(shown),
                label=UNKNOWN if side_heads_only else LABELS.index(example.label),
                type=TYPES.index(example.type) if example.type else UNKNOWN,
                target=TARGETS.index(example.target) if example.target else UNKNOWN,
                prior=schedule.source_prior * (prior or 0.0),
            )
        )
    return lessons


def _mildest(rows: Sequence[tuple[Example, Ids]]) -> dict[str, list[Ids]]:
    """The milder half of each source's NOT rows, to bury other rows in.

    Among borderline rows, the network would learn to discount whatever it finds in a long post.
    """
    lexicon = Lexicon(example for example, _ in rows)
    nots = (row for row in rows if row[0].label == "NOT")
    harmless = defaultdict(list)
    for example, tokens in sorted(nots, key=lambda row: lexicon.rudeness(row[0])):
        harmless[example.source].append(tokens)
    return {source: found[: len(found) // 2] for source, found in harmless.items()}
