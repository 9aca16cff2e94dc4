"""Counts a bundle's word list."""

from collections import Counter
from collections.abc import Sequence

from offramp_models.data.examples import Example
from offramp_models.text.wordlist import LONGEST_WORD, SPACED_WORD, Wordlist

_FEWEST_POSTS = 3


def fit_wordlist(examples: Sequence[Example]) -> Wordlist:
    """From cleaned examples."""
    posts: Counter[str] = Counter()
    off: Counter[str] = Counter()
    for text, label in {(example.text, example.label) for example in examples}:
        words = {word for word in SPACED_WORD.findall(text) if len(word) <= LONGEST_WORD}
        posts.update(words)
        if label == "OFF":
            off.update(words)

    def worth_masking(word: str) -> tuple[float, str]:
        """People mask the rude word and not the common one: "wh*re" is seldom "where"."""
        return -posts[word] * ((off[word] + 0.5) / (posts[word] + 2)) ** 4, word

    common = (word for word, count in posts.items() if count >= _FEWEST_POSTS)
    return Wordlist({word: posts[word] for word in sorted(common, key=worth_masking)})
