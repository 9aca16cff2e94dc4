"""Fits the fastText model that tags a bundle's own languages."""

import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import floret

from offramp_models.bundle import TaggerPart
from offramp_models.data.examples import Example
from offramp_models.text.language import LABEL_PREFIX, Tagger, words_of

_FEWEST_ROWS = 500
_ROWS_EACH = 10_000
_SURELY_MISFILED = 0.95
# floret writes fastText's format with two more settings in the header, `mode` and `hashCount`.
_FLORET_SETTINGS = slice(52, 60)


def fit_tagger(examples: Sequence[Example], directory: Path) -> TaggerPart | None:
    """None unless the cleaned examples have enough rows in each of two languages."""
    texts = defaultdict(set)
    for example in examples:
        if example.lang and (words := words_of(example.text)):
            texts[example.lang].add(words)
    langs = sorted(lang for lang in texts if len(texts[lang]) >= _FEWEST_ROWS)
    if len(langs) < 2:
        return None
    rng, general = random.Random(0), Tagger()

    def misfiled(words: str, lang: str) -> bool:
        """A set in one language holds rows in others, above all English."""
        guess, confidence = general.general_guess(words)
        return guess != lang and guess in langs and confidence >= _SURELY_MISFILED

    rows = [
        (lang, words)
        for lang in langs
        for words in rng.sample(sorted(texts[lang]), min(len(texts[lang]), _ROWS_EACH))
        if not misfiled(words, lang)
    ]
    rows += [(lang, _snippet(words, rng)) for lang, words in rows[::2]]
    lines = [f"{LABEL_PREFIX}{lang} {words}\n" for lang, words in rows]
    rng.shuffle(lines)
    part = TaggerPart(langs)
    (directory / part.model).write_bytes(_fit(lines))
    return part


def _snippet(text: str, rng: random.Random) -> str:
    """A few words, as short as many posts are and few training rows."""
    words, size = text.split(), rng.randint(1, 4)
    first = rng.randint(0, max(len(words) - size, 0))
    return " ".join(words[first : first + size])


def _fit(lines: list[str]) -> bytearray:
    with TemporaryDirectory() as scratch:
        rows, saved = Path(scratch, "rows.txt"), Path(scratch, "model.ftz")
        rows.write_text("".join(lines), encoding="utf-8")
        # One thread, or two runs give two models.
        model = floret.train_supervised(
            str(rows), dim=16, minn=2, maxn=5, bucket=400_000, minCount=3, epoch=6, lr=0.5,
            thread=1, verbose=0,
        )  # fmt: skip
        model.quantize(str(rows), cutoff=50_000, retrain=True, qnorm=True, thread=1, verbose=0)
        model.save_model(str(saved))
        content = bytearray(saved.read_bytes())
    del content[_FLORET_SETTINGS]
    return content
