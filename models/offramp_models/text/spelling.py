"""Lower-case words that were spelt to slip past a filter: s p a c e d, l33t, m*sked, looong."""

import regex

from offramp_models.text.wordlist import Wordlist

_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Arabic}\p{Han}\p{Hiragana}\p{Katakana}]"
# An apostrophe after a letter starts a word in "il y a l'air", and ends one in "d o n't".
_ELISION = r"['’](?!(?:d|ll|m|re|s|t|ve)\b)\p{L}"
_NEXT = rf"(?:{_LETTER}|[01345](?=(?P=gap){_LETTER}))(?![\p{{L}}\p{{M}}\d]|{_ELISION})"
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
_ALTERNATING = regex.compile(r"^(?=.{5}).*?(?:\d[a-z]++\d|[a-z]\d++[a-z])")
_LEET_HABIT = 2

_MASKED = regex.compile(r"(?<![\p{L}*])\p{L}++(?:\*++\p{L}++)++")

# A word of exactly three like letters is an abbreviation, such as "kkk".
_STRETCHED = regex.compile(r"(\D)\1{2,}+(?<!\b(?=\p{L})\1{3}\b)")


def join_spaced(text: str, words: Wordlist) -> str:
    return _SPACED.sub(lambda run: _joined(run, words), text)


def decode_leet(text: str, words: Wordlist) -> str:
    if "!" in text:
        text = _BANG_FOR_I.sub("i", text)
    if not _LEET_HINT.search(text):
        return text
    candidates = {word for word in _LEET_CANDIDATE.findall(text) if not word.isalpha()}
    plain = {word: _read(word, words) for word in candidates if _is_leet(word)}
    # Where some words are plainly leet, "15" and "th3" are too.
    habit = sum(word in words for word in plain.values()) >= _LEET_HABIT
    for word in candidates.difference(plain):
        suspect = len(word) > 1 if habit else _ALTERNATING.search(word)
        if suspect and (reading := _read(word, words)) in words:
            plain[word] = reading
    return _LEET_CANDIDATE.sub(lambda word: plain.get(word[0], word[0]), text)


def unmask(text: str, words: Wordlist) -> str:
    return _MASKED.sub(lambda word: words.unmask(word[0]), text) if "*" in text else text


def shorten_repeats(text: str) -> str:
    return _STRETCHED.sub(r"\1\1", text)


def _joined(run: regex.Match[str], words: Wordlist) -> str:
    if run["gap"] == "*" and words.unmask(run[0]) in words:
        return run[0]
    letters = run[0].replace(run["gap"], "")
    honest = len(letters) == 3 and (_ONE_LETTER_WORDS.issuperset(run[0]) or not letters.isalpha())
    return run[0] if honest else words.split(letters)


def _is_leet(word: str) -> bool:
    return bool(_LEET_WORD.search(word) and not _NOT_LEET.search(word))


def _read(leet: str, words: Wordlist) -> str:
    """A one stands for "i" or for "l"."""
    readings = [leet.replace("11", "ll"), leet, leet.replace("1", "l")]
    decoded = [reading.translate(_LEET) for reading in readings]
    return next((word for word in decoded if word in words), decoded[0])
