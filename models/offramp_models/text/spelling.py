"""Lower-case words that were spelt to slip past a filter: s p a c e d, l33t or streeetched."""

import regex

_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Arabic}\p{Han}\p{Hiragana}\p{Katakana}]"
_NEXT = rf"(?:{_LETTER}|[01345](?=(?P=gap){_LETTER}))(?![\p{{L}}\p{{M}}\d]|['’]\p{{L}})"
_SPACED = regex.compile(
    rf"(?<![\p{{L}}\p{{M}}\d'’]){_LETTER}(?P<gap>[\s.,_*/|+~·•-]{{1,3}}+)"
    rf"{_NEXT}(?:(?P=gap){_NEXT})++"
)
# Three one-letter words in a row are everyday French, Polish, Portuguese or Russian.
_ONE_LETTER_WORDS = frozenset("aàeéèiowyzабвжзиійксоуяηήο ")

# "!" is a letter only where one side of it is no word: "sh!t", but not "oh!shit".
_BANG_FOR_I = regex.compile(
    r"!(?:(?<=\b[b-df-hj-np-tv-xz]{1,2}!)(?=[a-z])|(?<=[a-z]!)(?=(?:c|ck|d|ng|ot|sh|t)s?\b))"
)
_LEET = str.maketrans("0134579@$", "oieastgas")
_LEET_HINT = regex.compile(r"[a-z][0134579@$]|[0145@$][a-z]")
_LEET_CANDIDATE = regex.compile(r"(?<![\w@$])[a-z\d@$]++(?!\w)")
# Digits inside a word are letters. At its edge they are mostly numbers: "mp3", "5mins", "top5".
_LEET_WORD = regex.compile(
    r"[a-z](?:[013457@$]{1,4}|99)[a-z]"
    r"|^(?:[0$][a-z]{3}|5[hlt][aeou]|5hi|1di|[4@a][s5$]{2})"
    r"|(?:[a-z]{3}[03]|[a-z]\$\$|^[a-z]{1,2}[aeiou]11)$"
)
_NOT_LEET = regex.compile(r"[268]|[a-z]{3}4[a-z]{3}|@user")

# A word of exactly three like letters is an abbreviation, such as "kkk".
_STRETCHED = regex.compile(r"(\D)\1{2,}+(?<!\b(?=\p{L})\1{3}\b)")


def join_spaced(text: str) -> str:
    return _SPACED.sub(_joined, text)


def decode_leet(text: str) -> str:
    if "!" in text:
        text = _BANG_FOR_I.sub("i", text)
    return _LEET_CANDIDATE.sub(_decoded, text) if _LEET_HINT.search(text) else text


def shorten_repeats(text: str) -> str:
    return _STRETCHED.sub(r"\1\1", text)


def _joined(run: regex.Match[str]) -> str:
    letters = run[0].replace(run["gap"], "")
    honest = len(letters) == 3 and (_ONE_LETTER_WORDS.issuperset(run[0]) or not letters.isalpha())
    return run[0] if honest else letters


def _decoded(candidate: regex.Match[str]) -> str:
    word = candidate[0]
    if word.isalpha() or _NOT_LEET.search(word) or not _LEET_WORD.search(word):
        return word
    return word.replace("11", "ll").translate(_LEET)
