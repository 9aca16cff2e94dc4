"""The cleaner. A bundle is trained on its output, so changing that calls for retraining."""

from offramp_models.text import characters, lookalikes, markup, spelling
from offramp_models.text.wordlist import NO_WORDS, Wordlist

MAX_CHARACTERS = 100_000
"""Of one post. Scoring that much takes seconds, and everything behind it waits."""


def too_long(text: str) -> bool:
    """Also true of a post that would come to twice the limit: "ﷺ" expands to 18 characters."""
    if len(text) > MAX_CHARACTERS:
        return True
    room = 2 * MAX_CHARACTERS
    return 18 * len(text) > room and len(characters.normalise(text)) > room


def clean(text: str, words: Wordlist = NO_WORDS) -> str:
    """A post as the models read it: one lower-case line, undisguised. Takes linear time.

    `words` undoes the disguises that only a reader who knows the language sees through. Training
    goes without, so that a network also learns the ones that are common.
    """
    text = characters.normalise(markup.strip_html(text))
    text = markup.mask_addresses(text)
    text = lookalikes.restore_alphabets(text)
    text = characters.lower(markup.split_hashtags(text))
    text = spelling.decode_leet(spelling.join_spaced(text, words), words)
    text = spelling.unmask(text, words)
    return " ".join(spelling.shorten_repeats(text).split())
