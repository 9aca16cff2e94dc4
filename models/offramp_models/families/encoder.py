"""Fine-tunes a pretrained encoder."""

from collections.abc import Sequence
from pathlib import Path

import safetensors.torch
import torch
import transformers
from tokenizers import Tokenizer

from offramp_models.bundle import Bundle, EncoderPart
from offramp_models.data.examples import Example
from offramp_models.errors import OfframpError
from offramp_models.families import loop, vocabulary
from offramp_models.families.lessons import lessons_from
from offramp_models.families.settings import EncoderSettings, Schedule
from offramp_models.networks.encoder import Encoder
from offramp_models.networks.export import export
from offramp_models.networks.int8 import round_at_random
from offramp_models.text.tokens import Windows


def fit_encoder(
    settings: EncoderSettings,
    schedule: Schedule,
    examples: Sequence[Example],
    run: loop.Run,
    directory: Path,
    start: Bundle | None,
) -> EncoderPart:
    """Train on cleaned examples, from `start` or the base, and write the part to `directory`."""
    run.report("preparing", 0, 1)
    torch.manual_seed(schedule.seed)
    earlier = start.part(EncoderPart) if start else None
    if start and earlier:
        network = Encoder.from_bundle(start.directory, earlier)
        tokenizer = Tokenizer.from_file(str(start.directory / earlier.tokenizer))
    else:
        network, tokenizer = _pretrained(settings, examples)
    _configure(network.body, settings, run.device)
    lessons = lessons_from(examples, Windows(tokenizer, settings.window), schedule)
    run.report("preparing", 1, 1)
    loop.fit(network, lessons, schedule, run)
    if earlier:
        round_at_random(network.body)
    part = EncoderPart(
        window=settings.window,
        length_penalty=settings.length_penalty,
        has_type=any(row.type for row in examples) or bool(earlier and earlier.has_type),
        has_target=any(row.target for row in examples) or bool(earlier and earlier.has_target),
    )
    run.report("exporting", 0, 1)
    _save(network, tokenizer, part, directory)
    run.report("exporting", 1, 1)
    return part


def _save(network: Encoder, tokenizer: Tokenizer, part: EncoderPart, directory: Path) -> None:
    graph, weights = export(network, part.window)
    (directory / part.graph).write_bytes(graph.SerializeToString())
    (directory / part.weights).write_bytes(safetensors.torch.save(weights))
    (directory / part.config).write_text(network.body.config.to_json_string())
    tokenizer.save(str(directory / part.tokenizer), pretty=False)


def _pretrained(
    settings: EncoderSettings, examples: Sequence[Example]
) -> tuple[Encoder, Tokenizer]:
    assert settings.base
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        body = transformers.AutoModel.from_pretrained(
            settings.base, dtype=torch.float32, use_safetensors=True, trust_remote_code=False
        )
        wrapper = transformers.AutoTokenizer.from_pretrained(settings.base, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise OfframpError(
            f'cannot load the base model "{settings.base}": {str(error).splitlines()[0]} '
            "`base` takes a Hugging Face name or a directory, with safetensors weights"
        ) from None
    tokenizer: Tokenizer = wrapper.backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if settings.vocabulary:
        texts = sorted({example.text for example in examples})
        tokenizer = vocabulary.trim(body, tokenizer, texts, settings.vocabulary)
    return Encoder(body), tokenizer


def _configure(body: transformers.PreTrainedModel, settings: EncoderSettings, device: str) -> None:
    if settings.window > (longest := body.config.max_position_embeddings):
        raise OfframpError(f"the base model reads {longest} tokens at most. Lower `window`")
    for module in body.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = settings.dropout
    if device == "cpu":
        # The fused attention's backward pass takes a third of each step there.
        body.set_attn_implementation("eager")
