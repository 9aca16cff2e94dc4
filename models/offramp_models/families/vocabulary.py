"""Trims a Unigram vocabulary, which is most of a multilingual encoder's size."""

import json
import unicodedata
from collections import Counter
from collections.abc import Sequence

import torch
from tokenizers import Tokenizer
from transformers import PreTrainedModel

from offramp_models.errors import OfframpError

_SEEN_OFTEN = 3


def trim(body: PreTrainedModel, tokenizer: Tokenizer, texts: Sequence[str], size: int) -> Tokenizer:
    """Cut the embeddings of `body` to `size` pieces, and return the tokenizer for them.

    Single characters all stay, so any language can still be spelt; then come the pieces that
    `texts` use most, then the base's commonest. A frequent emoji that the base lacks gets a piece,
    which starts as the mean of the words of its Unicode name.
    """
    spec = json.loads(tokenizer.to_str())
    if spec["model"]["type"] != "Unigram":
        raise OfframpError(
            "only a Unigram vocabulary can be trimmed. Remove `vocabulary` from the recipe"
        )
    pieces: list[tuple[str, float]] = spec["model"]["vocab"]
    specials = {token["id"] for token in spec["added_tokens"]}
    encodings = tokenizer.encode_batch_fast(list(texts))
    uses = Counter(token for encoding in encodings for token in encoding.ids)
    emoji = _missing_symbols(texts, tokenizer)

    def worth(token: int) -> tuple[bool, bool, int, float]:
        piece, log_probability = pieces[token]
        if piece != piece.lower():
            return False, False, 0, float("-inf")
        return token in specials, len(piece) == 1, uses[token], log_probability

    ranked = sorted(range(len(pieces)), key=worth, reverse=True)
    kept = sorted(ranked[: max(size - len(emoji), len(specials))])

    old = body.get_input_embeddings().get_parameter("weight").detach()
    names = [
        tokenizer.encode(unicodedata.name(symbol).lower(), add_special_tokens=False)
        for symbol in emoji
    ]
    rows = torch.cat([old[kept], *(old[name.ids].mean(dim=0, keepdim=True) for name in names)])
    body.set_input_embeddings(torch.nn.Embedding.from_pretrained(rows, freeze=False))
    body.config.vocab_size = len(rows)

    renumbered = {token: index for index, token in enumerate(kept)}
    rarest = min(log_probability for _, log_probability in pieces)
    entries = [pieces[token] for token in kept] + [(symbol, rarest) for symbol in emoji]
    # The further digits are a third of the file.
    spec["model"]["vocab"] = [(piece, round(score, 4)) for piece, score in entries]
    spec["model"]["unk_id"] = renumbered[spec["model"]["unk_id"]]
    for token in spec["added_tokens"]:
        token["id"] = renumbered[token["id"]]
    for special in spec["post_processor"].get("special_tokens", {}).values():
        special["ids"] = [renumbered[token] for token in special["ids"]]
    return Tokenizer.from_str(json.dumps(spec))


def _missing_symbols(texts: Sequence[str], tokenizer: Tokenizer) -> list[str]:
    counts = Counter(character for text in texts for character in set(text))
    return sorted(
        character
        for character, count in counts.items()
        if count >= _SEEN_OFTEN
        and unicodedata.category(character) == "So"
        and tokenizer.token_to_id(character) is None
    )
