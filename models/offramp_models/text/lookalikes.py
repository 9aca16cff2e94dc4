"""Letters borrowed from another alphabet because they look the same."""

from collections import Counter
from dataclasses import dataclass

import regex

from offramp_models.text.markup import PLACEHOLDER


@dataclass(frozen=True, eq=False)
class _Alphabet:
    letter: regex.Pattern[str]
    own: dict[int, int]
    """Maps other alphabets' look-alikes to this one's letters."""

    def spell(self, word: str) -> str | None:
        """The word in this alphabet, if all its letters are from it or look so."""
        spelt = word.translate(self.own)
        return spelt if self.count(spelt) == len(spelt) else None

    def count(self, text: str) -> int:
        return len(self.letter.findall(text))


def _alphabet(script: str, *pairs: tuple[str, str]) -> _Alphabet:
    foreign, own = ("".join(side) for side in zip(*pairs, strict=True))
    return _Alphabet(regex.compile(rf"\p{{{script}}}"), str.maketrans(foreign, own))


_LATIN = _alphabet(
    "Latin",
    ("АВСЕНІЈКМОРЅТХУаԁсеһіјкӏорԛѕԝхуп", "ABCEHIJKMOPSTXYadcehijklopqswxyn"),
    ("ΑΒΕΗΙΚΜΝΟΡΤΧΥΖαεικηορτυνχγ", "ABEHIKMNOPTXYZaeiknoptuvxy"),
    ("օսոհց", "ounhg"),
)
_CYRILLIC = _alphabet(
    "Cyrillic",
    ("ABCEHIKMOPTXYaceëikopxyu", "АВСЕНІКМОРТХУасеёікорхуи"),
    ("ΑΒΓΕΗΚΜΟΠΡΤΦΧακοπρφχ", "АВГЕНКМОПРТФХакопрфх"),
)
_GREEK = _alphabet(
    "Greek",
    ("ABEHIKMNOPTXYZaáikoópuvx", "ΑΒΕΗΙΚΜΝΟΡΤΧΥΖαάικοόρυνχ"),
    ("АВГЕНКМОПРТФХакопрфх", "ΑΒΓΕΗΚΜΟΠΡΤΦΧακοπρφχ"),
)

_SCRIPTS = [rf"\p{{{script}}}" for script in ("Latin", "Cyrillic", "Greek", "Armenian")]
_LETTER = f"[{''.join(_SCRIPTS)}]"
_WORD = regex.compile(f"{_LETTER}++")
_OTHER_THAN_LATIN = regex.compile(f"[{''.join(_SCRIPTS[1:])}]")
_CHANGE_OF_ALPHABET = regex.compile("|".join(f"{one}(?!{one}){_LETTER}" for one in _SCRIPTS))

_Spellings = dict[_Alphabet, str]


def restore_alphabets(text: str) -> str:
    """Write each word in one alphabet."""
    if text.isascii() or not _OTHER_THAN_LATIN.search(text):
        return text
    written = PLACEHOLDER.sub(" ", text)
    both = _CYRILLIC.letter.search(written) and _LATIN.letter.search(written)
    if not (both or _CHANGE_OF_ALPHABET.search(written)):
        return text
    spellings = {word: _spellings(word) for word in _WORD.findall(written)}
    # A word that only one alphabet can spell shows that the writer uses that alphabet.
    evidence = Counter(next(iter(options)) for options in spellings.values() if len(options) == 1)
    restored = {word: _restored(word, options, evidence) for word, options in spellings.items()}
    return _WORD.sub(lambda word: restored.get(word[0], word[0]), text)


def _spellings(word: str) -> _Spellings:
    spelt = {alphabet: alphabet.spell(word) for alphabet in (_LATIN, _CYRILLIC, _GREEK)}
    return {alphabet: spelling for alphabet, spelling in spelt.items() if spelling}


def _restored(word: str, options: _Spellings, evidence: Counter[_Alphabet]) -> str:
    if _CHANGE_OF_ALPHABET.search(word) and options:
        return options[max(options, key=lambda one: (evidence[one] > 0, one.count(word)))]
    # A whole word can be borrowed too, but only one that is alone in its alphabet is suspect.
    # Greek is left out: its commonest words, such as "το" and "και", all look Latin.
    for own, other in (_CYRILLIC, _LATIN), (_LATIN, _CYRILLIC):
        if options.get(own) == word and not evidence[own] and evidence[other] >= 2:
            return options.get(other, word)
    return word
