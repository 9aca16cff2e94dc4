"""Examples as the windows and answers that a network is shown."""

import random
from collections import defaultdict
from collections.abc import Sequence

from offramp_models.data import augmentation, sampling, written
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
        # A written line's label often hangs on one word, such as "not".
        exact = example.source == written.SOURCE
        shown = tokens if exact else augmentation.thin(tokens, schedule.dropped, rng)
        if harmless[example.lang] and rng.random() < schedule.buried:
            shown = augmentation.bury(shown, rng.choice(harmless[example.lang]), windows.room, rng)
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


def _mildest(rows: Sequence[tuple[Example, Ids]]) -> defaultdict[str | None, list[list[Ids]]]:
    """By language, the milder half of each source's NOT rows, to bury other rows in.

    Among borderline rows, the network would learn to discount whatever it finds in a long post;
    among a row's own source alone, to judge by the style of what surrounds an insult.
    """
    lexicon = Lexicon(example for example, _ in rows)
    nots = (row for row in rows if row[0].label == "NOT")
    by_source = defaultdict(list)
    for example, tokens in sorted(nots, key=lambda row: lexicon.rudeness(row[0])):
        by_source[example.lang, example.source].append(tokens)
    by_language = defaultdict(list)
    for (lang, _), found in by_source.items():
        by_language[lang].append(found[: (len(found) + 1) // 2])
    return by_language
