"""Fine-tunes a pretrained encoder."""

import copy
import random
from collections.abc import Sequence
from pathlib import Path

import safetensors.torch
import torch
import transformers
from msgspec import structs
from tokenizers import Tokenizer

from offramp_models.bundle import Bundle, EncoderPart
from offramp_models.data.examples import Example
from offramp_models.errors import OfframpError
from offramp_models.families import loop, vocabulary
from offramp_models.families.heads import refit_heads
from offramp_models.families.lessons import LessonLoss, lessons_from
from offramp_models.families.settings import EncoderSettings, Schedule
from offramp_models.networks.encoder import Encoder
from offramp_models.networks.export import export_encoder
from offramp_models.networks.int8 import round_at_random
from offramp_models.text.tokens import Ids, Windows

_USUAL = EncoderPart(
    window=96, length_penalty=0.3, has_type=False, has_target=False, overlap=0.5, free_windows=32
)
_WINDOWS_FOR_SCALES = 1000


def fit_encoder(
    settings: EncoderSettings,
    schedule: Schedule,
    examples: Sequence[Example],
    typed: Sequence[Example],
    run: loop.Run,
    directory: Path,
    start: Bundle | None,
) -> EncoderPart:
    """Train on cleaned examples, from `start` or the base, and write the part to `directory`.

    The type and target heads are then fitted again on `typed`, if there are any.
    """
    run.report("preparing", 0, 1)
    torch.manual_seed(schedule.seed)
    earlier = start.part(EncoderPart) if start else None
    if start and earlier:
        network = Encoder.from_bundle(start.directory, earlier)
        tokenizer = Tokenizer.from_file(str(start.directory / earlier.tokenizer))
    else:
        network, tokenizer = _pretrained(settings, examples)
    part = _part(settings, examples, earlier or _USUAL)
    _configure(network.body, part.window, settings.dropout, run.device)
    windows = Windows(tokenizer, part.window)
    lessons = lessons_from(examples, windows, schedule)
    run.report("preparing", 1, 1)
    rng, before = random.Random(schedule.seed), copy.deepcopy(network.state_dict())
    loop.fit(
        network, loop.batches(lessons, schedule.batch_size, rng), LessonLoss(lessons), schedule, run
    )
    for name, weights in network.state_dict().items():
        weights.lerp_(before[name], settings.kept)
    if earlier:
        round_at_random(network.body)
    run.report("exporting", 0, 1)
    refit_heads(network, windows, typed)
    sample = [lesson.ids for lesson in rng.sample(lessons, min(len(lessons), _WINDOWS_FOR_SCALES))]
    _save(network, tokenizer, part, sample, directory)
    run.report("exporting", 1, 1)
    return part


def _part(
    settings: EncoderSettings, examples: Sequence[Example], before: EncoderPart
) -> EncoderPart:
    penalty = settings.length_penalty
    return structs.replace(
        before,
        window=settings.window or before.window,
        length_penalty=before.length_penalty if penalty is None else penalty,
        has_type=before.has_type or any(row.type for row in examples),
        has_target=before.has_target or any(row.target for row in examples),
    )


def _save(
    network: Encoder, tokenizer: Tokenizer, part: EncoderPart, sample: list[Ids], directory: Path
) -> None:
    graph, weights = export_encoder(network, part, sample)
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


def _configure(
    body: transformers.PreTrainedModel, window: int, dropout: float, device: str
) -> None:
    if window > (longest := body.config.max_position_embeddings):
        raise OfframpError(f"the base model reads {longest} tokens at most. Lower `window`")
    for module in body.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = dropout
    if device == "cpu":
        # The fused attention's backward pass takes a third of each step there.
        body.set_attn_implementation("eager")
