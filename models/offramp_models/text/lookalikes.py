"""Letters borrowed from another alphabet because they look the same."""

from dataclasses import dataclass

import regex


@dataclass(frozen=True)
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


_ALPHABETS = (
    _alphabet(
        "Latin",
        ("АВСЕНІЈКМОРЅТХУаԁсеһіјкӏорԛѕԝхуп", "ABCEHIJKMOPSTXYadcehijklopqswxyn"),
        ("ΑΒΕΗΙΚΜΝΟΡΤΧΥΖαεικηορτυνχγ", "ABEHIKMNOPTXYZaeiknoptuvxy"),
        ("օսոհց", "ounhg"),
    ),
    _alphabet(
        "Cyrillic",
        ("ABCEHIKMOPTXYaceëikopxyu", "АВСЕНІКМОРТХУасеёікорхуи"),
        ("ΑΒΓΕΗΚΜΟΠΡΤΦΧακοπρφχ", "АВГЕНКМОПРТФХакопрфх"),
    ),
    _alphabet(
        "Greek",
        ("ABEHIKMNOPTXYZaáikoópuvx", "ΑΒΕΗΙΚΜΝΟΡΤΧΥΖαάικοόρυνχ"),
        ("АВГЕНКМОПРТФХакопрфх", "ΑΒΓΕΗΚΜΟΠΡΤΦΧακοπρφχ"),
    ),
)
_OTHER_THAN_LATIN = regex.compile(r"[\p{Cyrillic}\p{Greek}\p{Armenian}]")
_WORD = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Armenian}]++")
_LETTERS = r"\p{Latin}\p{Cyrillic}\p{Greek}\p{Armenian}"
_CHANGE_OF_ALPHABET = regex.compile(
    "|".join(
        rf"\p{{{script}}}(?!\p{{{script}}})[{_LETTERS}]"
        for script in ("Latin", "Cyrillic", "Greek", "Armenian")
    )
)


def restore_alphabets(text: str) -> str:
    """Write each word in one alphabet.

    Greek or Russian text in which no word mixes alphabets stays as it is.
    """
    if text.isascii() or not _OTHER_THAN_LATIN.search(text):
        return text
    if not _CHANGE_OF_ALPHABET.search(text) and not _mostly_latin(text):
        return text
    spellings = {word: _spellings(word) for word in _WORD.findall(text)}
    # A word that only one alphabet can spell shows that the writer uses that alphabet.
    in_use = {next(iter(options)) for options in spellings.values() if len(options) == 1}
    restored = {word: _choose(word, options, in_use) for word, options in spellings.items()}
    return _WORD.sub(lambda word: restored[word[0]], text)


def _mostly_latin(text: str) -> bool:
    # The other alphabets take two bytes a letter.
    return len(text.encode()) < 1.3 * len(text)


def _spellings(word: str) -> dict[int, str]:
    spelt = (alphabet.spell(word) for alphabet in _ALPHABETS)
    return {index: spelling for index, spelling in enumerate(spelt) if spelling}


def _choose(word: str, options: dict[int, str], in_use: set[int]) -> str:
    if not options:
        return word
    return options[max(options, key=lambda index: (index in in_use, _ALPHABETS[index].count(word)))]
