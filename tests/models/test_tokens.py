from hypothesis import given, strategies
from tokenizers import Tokenizer

from offramp_models.text.tokens import Windows, batches_by_length


@given(length=strategies.integers(0, 400))
def test_windows_hold_every_short_phrase_of_a_post_whole(toy_base, length):
    tokens = list(range(10, 10 + length))
    windows = Windows(Tokenizer.from_file(str(toy_base / "tokenizer.json")), 96).cut(tokens, 0.5)
    assert {len(window) for window in windows} == {length + 2 if length <= 94 else 49}
    for start in range(length):
        assert any(set(tokens[start : start + 24]) <= set(window) for window in windows)


@given(strategies.lists(strategies.integers(1, 40)), strategies.booleans())
def test_batches_take_each_window_once_within_the_budget(lengths, padded):
    batches = list(batches_by_length([[0] * length for length in lengths], 64, padded=padded))
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    for batch in batches:
        sizes = [lengths[row] for row in batch]
        assert max(sizes) * len(sizes) <= 64
        assert padded or len(set(sizes)) == 1
