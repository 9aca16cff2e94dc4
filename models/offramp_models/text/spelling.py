"""Lower-case words that were spelt to slip past a filter: s p a c e d, l33t or streeetched."""

import regex

_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Arabic}\p{Han}]"
_SPACED = regex.compile(
    rf"(?<![\p{{L}}\p{{M}}\d'’]){_LETTER}(?P<gap>[ .,_*/|+~·•-]|\. )"
    rf"{_LETTER}(?:(?P=gap){_LETTER}(?![\p{{L}}\p{{M}}\d]|['’]\p{{L}}))++"
)
# Three one-letter words in a row are everyday Russian.
_ONE_LETTER_WORDS = frozenset("абвжзиійксоуя ")

_LEET = str.maketrans("013457@$!", "oieastasi")
_LEET_CANDIDATE = regex.compile(r"(?<![\w@$])(?:[a-z\d@$]|!(?=[a-z]))++(?!\w)")
_LEET_HINT = regex.compile(r"[a-z][013457@$]|[013457$!][a-z]")
# Digits must sit inside a word, or alone at the edge of a long one: "mp3" and "100k" stay.
_LEET_WORD = regex.compile(
    r"[a-z][013457@$]{1,4}[a-z]|[a-z]![a-z]{1,3}$|^[a-z]{1,2}![a-z]"
    r"|^[0135$][a-z]{3}|[a-z]{3}[035]$|[aeiou]11$|[a-z]\$\$|^[4@][s5$]{2}|^a55"
)
_NOT_LEET = regex.compile(r"[2689]|[a-z]{3}4[a-z]{3}|@user")

# A word of exactly three like letters is an abbreviation, such as "kkk".
_STRETCHED = regex.compile(r"(\D)\1{2,}+(?<!\b(?=\p{L})\1{3}\b)")


def join_spaced(text: str) -> str:
    return _SPACED.sub(_joined, text)


def decode_leet(text: str) -> str:
    return _LEET_CANDIDATE.sub(_decoded, text) if _LEET_HINT.search(text) else text


def shorten_repeats(text: str) -> str:
    return _STRETCHED.sub(r"\1\1", text)


def _joined(run: regex.Match[str]) -> str:
    letters = run[0].replace(run["gap"], "")
    return run[0] if len(letters) == 3 and _ONE_LETTER_WORDS.issuperset(run[0]) else letters


def _decoded(candidate: regex.Match[str]) -> str:
    word = candidate[0]
    if word.isalpha() or _NOT_LEET.search(word) or not _LEET_WORD.search(word):
        return word
    return word.replace("11", "ll").translate(_LEET)
