"""A real encoder, very small, and a made-up task that it can learn in seconds."""

import random

import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

PLAIN = ["tea", "rain", "garden", "bus", "lamp", "river", "bread", "chair", "cloud", "pen"]
RUDE = {
    "zonk": ("UNT", None),
    "blarg": ("TIN", "IND"),
    "skree": ("TIN", "GRP"),
    "fump": ("TIN", "OTH"),
}


def rows(count, seed=0):
    rng = random.Random(seed)
    for _ in range(count):
        words, row = rng.choices(PLAIN, k=rng.randint(3, 9)), {"label": "NOT"}
        if rng.random() < 0.4:
            rude = rng.choice(list(RUDE))
            words.insert(rng.randrange(len(words)), rude)
            row = {"label": "OFF", "type": RUDE[rude][0], "target": RUDE[rude][1]}
        yield {"text": " ".join(words), **row}


def write_base(directory):
    specials = ["<s>", "<pad>", "</s>", "<unk>"]
    unused = [f"▁unused{number}" for number in range(100)]
    pieces = [
        *specials,
        *unused,
        *"▁abcdefghijklmnopqrstuvwxyz",
        *(f"▁{word}" for word in [*PLAIN, *RUDE]),
    ]
    tokenizer = Tokenizer(models.Unigram([(piece, -5.0) for piece in pieces], unk_id=3))
    tokenizer.add_special_tokens(specials)
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(directory)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "max_position_embeddings": 64}
    config = BertConfig(vocab_size=len(pieces), num_hidden_layers=1, num_attention_heads=2, **sizes)
    BertModel(config).save_pretrained(directory)
    return directory


def write_recipe(path, base, passes=12, checkpoint_seconds=60):
    path.write_text(f"""
        name = "toy"
        encoder = {{ base = "{base}", vocabulary = 100, window = 24 }}
        training = {{ learning_rate = 0.005, checkpoint_seconds = {checkpoint_seconds} }}
        bilstm = {{ passes = 12, batch_size = 32, learning_rate = 0.01, hidden = 16 }}
        data = {{ passes = {passes}, types_from = {{ 1 = 300 }} }}
    """)
    return path
