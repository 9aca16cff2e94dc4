"""All that a bundle holds beside its network: tagger, words, n-grams and calibration."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from offramp_models import bundle
from offramp_models.bundle import BlendPart, Bundle, Manifest, NgramsPart, Part, TaggerPart
from offramp_models.data.examples import Example
from offramp_models.families.loop import Report
from offramp_models.families.ngrams import Tables, fit_ngrams, save_ngrams
from offramp_models.families.tagger import fit_tagger
from offramp_models.families.wordlist import fit_wordlist
from offramp_models.runtime.model import load_scorer, load_tagger
from offramp_models.scores import Scores
from offramp_models.text.language import Tagger
from offramp_models.text.prepared import prepare
from offramp_models.training.calibration import Dev, Tuning, tune
from offramp_models.training.recipe import Recipe
from offramp_models.training.selection import Selection

_WORDS = "words.txt.gz"
_ROWS_AT_ONCE = 1000


def assemble(
    recipe: Recipe,
    rows: Selection,
    root: Part,
    directory: Path,
    start: Bundle | None,
    report: Report,
) -> None:
    """Make a bundle of the network in `directory`."""
    report("fitting language tags", 0, 1)
    own_tagger = _fit_reading(rows.distinct, directory, start)
    tagger = load_tagger(directory, own_tagger, _WORDS)
    report("fitting language tags", 1, 1)

    tables: Tables = {}
    if recipe.ngrams or (start and start.part(NgramsPart)):
        # Words alone cannot tell hate from an insult that a file of hate speech calls NOT.
        usable = (row for row in rows.distinct if row.source not in recipe.data.hate_only)
        tagged = [replace(row, lang=row.lang or tagger.tag(row.text)) for row in usable]
        tables = fit_ngrams(tagged, start, report)
    aide = save_ngrams(tables, directory) if tables else None
    dev = _score(rows.dev, tagger, root, aide, directory, report)
    tuning = tune(dev, Tuning.of(start) if start else None)
    if aide:
        (directory / aide.weights).unlink()
    if tuning.shares:
        aide = save_ngrams({lang: tables[lang] for lang in tuning.shares}, directory)
        root = BlendPart(root, aide, tuning.shares)

    shown = Counter(start.manifest.trained_on if start else {})
    shown.update(row.source for row in rows.train)
    manifest = Manifest(
        name=recipe.name,
        root=root,
        tagger=own_tagger,
        words=_WORDS,
        calibration=tuning.calibration,
        trained_on=dict(sorted(shown.items())),
    )
    bundle.seal(directory, manifest, tuning.curves)


def _fit_reading(
    examples: Sequence[Example], directory: Path, start: Bundle | None
) -> TaggerPart | None:
    """Write the tagger and word list. Those of `start` stay if the examples lack its languages."""
    fitted = fit_tagger(examples, directory)
    words = fit_wordlist(examples)
    before = start.manifest.tagger if start else None
    if start and before and not set(before.langs) <= set(fitted.langs if fitted else ()):
        shutil.copyfile(start.directory / before.model, directory / before.model)
        earlier = load_tagger(start.directory, before, start.manifest.words).words
        fitted, words = before, earlier | words
    words.write(directory / _WORDS)
    return fitted


def _score(
    examples: Sequence[Example],
    tagger: Tagger,
    lead: Part,
    aide: NgramsPart | None,
    directory: Path,
    report: Report,
) -> Dev:
    posts = prepare([row.text for row in examples], [None] * len(examples), tagger)
    scorer, rows, chunks = load_scorer(directory, lead, "cpu"), range(len(examples)), []
    for first in rows[::_ROWS_AT_ONCE]:
        report("calibrating", first, len(rows))
        chunks.append(scorer.score(posts.take(rows[first : first + _ROWS_AT_ONCE])))
    report("calibrating", len(rows), len(rows))
    second_opinion = np.full(len(rows), np.nan)
    if aide and (known := [row for row in rows if posts.langs[row] in aide.langs]):
        second_opinion[known] = load_scorer(directory, aide, "cpu").score(posts.take(known)).off
    return Dev(examples, posts.langs, Scores.joined(chunks), second_opinion)
