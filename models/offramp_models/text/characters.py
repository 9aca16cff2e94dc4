"""One spelling for characters that Unicode offers in many: styled, invisible, stacked, capital."""

import string
import unicodedata

import regex

_CONTROL = regex.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff]")
# A joiner stays where it is part of the spelling: after an Indic virama, inside a Persian word,
# and between the parts of an emoji.
_INVISIBLE = regex.compile(
    r"(?=[\p{Default_Ignorable_Code_Point}\u0640])"
    r"(?!(?<=\p{ccc=9})[\u200c\u200d]"
    r"|(?<=\p{Arabic})\u200c\p{Arabic}"
    r"|(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?)\u200d\p{Extended_Pictographic})."
)
_BLANK = regex.compile(r"[\u115f\u1160\u2800\u3164\uffa0]")
_DIACRITIC = r"[\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20e2\ufe20-\ufe2f]"
_STACKED_DIACRITICS = regex.compile(_DIACRITIC + "{3,}+")
_LOOSE_DIACRITIC = regex.compile(_DIACRITIC)
# Normalising sorts each run of marks, in quadratic time. No script needs eight on one letter.
_MARK = r"[\p{M}\uff9e\uff9f]"
_LONG_RUN_OF_MARKS = regex.compile(rf"({_MARK}{{8}}){_MARK}++")

_TURKISH_LETTER = regex.compile("[İıĞğŞş]")
_WORD = regex.compile(r"\p{L}++")


def _styled_letters() -> dict[str, str]:
    """The alphabets of "fancy text" generators that NFKC leaves as they are."""
    styled = {"ɑ": "a", "ɡ": "g"}
    for letter in string.ascii_uppercase:
        styles = ["NEGATIVE CIRCLED LATIN CAPITAL LETTER", "NEGATIVE SQUARED LATIN CAPITAL LETTER"]
        if letter != "X":
            styles.append("LATIN LETTER SMALL CAPITAL")
        styled |= {unicodedata.lookup(f"{style} {letter}"): letter.lower() for style in styles}
    return styled


_STYLED = _styled_letters()
_STYLED_LETTER = regex.compile(f"[{''.join(_STYLED)}]")


def normalise(text: str) -> str:
    """Drop what cannot be seen, and write styled letters plainly."""
    text = _CONTROL.sub("", text)
    if text.isascii():
        return text
    text = _INVISIBLE.sub("", _BLANK.sub(" ", text))
    text = _LONG_RUN_OF_MARKS.sub(r"\1", _STACKED_DIACRITICS.sub("", text))
    # Real accents compose with their letters, so what is left loose is decoration.
    text = _LOOSE_DIACRITIC.sub("", unicodedata.normalize("NFKC", text))
    return _STYLED_LETTER.sub(lambda letter: _STYLED[letter[0]], text)


def lower(text: str) -> str:
    """Lower the case, by Turkish rules in the words that have a Turkish letter."""
    if "I" in text and _TURKISH_LETTER.search(text):
        text = _WORD.sub(_undot_turkish, text)
    return text.replace("İ", "i").lower()


def _undot_turkish(word: regex.Match[str]) -> str:
    return word[0].replace("I", "ı") if _TURKISH_LETTER.search(word[0]) else word[0]
