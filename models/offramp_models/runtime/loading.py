"""From a bundle's parts to scorers."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from tokenizers import Tokenizer

from offramp_models.bundle import BiLstmPart, BlendPart, EncoderPart, NgramsPart, Part, TaggerPart
from offramp_models.errors import needs_extra
from offramp_models.runtime.blend import BlendScorer
from offramp_models.runtime.cpu import CpuEngine
from offramp_models.runtime.memory import Remembering
from offramp_models.runtime.ngrams import NgramsScorer
from offramp_models.runtime.windowed import Engine, WindowedScorer
from offramp_models.scores import Scorer
from offramp_models.text.language import Tagger
from offramp_models.text.wordlist import NO_WORDS, Wordlist


@dataclass
class Loader:
    directory: Path
    device: str = "cpu"
    threads: int | None = None
    remembered: int = 0
    """Posts whose logits each network keeps."""
    _tokenizers: dict[str, Tokenizer] = field(default_factory=dict)

    def scorer(self, part: Part) -> Scorer:
        if isinstance(part, BlendPart):
            return BlendScorer(self.scorer(part.lead), self.scorer(part.aide), part.shares)
        if isinstance(part, NgramsPart):
            return NgramsScorer(self.directory, part)
        if (name := part.tokenizer) not in self._tokenizers:
            self._tokenizers[name] = Tokenizer.from_file(str(self.directory / name))
        scorer = WindowedScorer(part, self._tokenizers[name], self.engine(part))
        return Remembering(scorer, self.remembered) if self.remembered else scorer

    def engine(self, part: EncoderPart | BiLstmPart) -> Engine:
        if self.device == "cpu":
            return CpuEngine(self.directory, part, self.threads)
        with needs_extra("gpu", "scoring on a GPU"):
            from offramp_models.runtime.cuda import TorchEngine
        return TorchEngine(self.directory, part, self.device)

    def tagger(
        self, part: TaggerPart | None, words: str | None, among: Collection[str] = ()
    ) -> Tagger:
        own = (self.directory / part.model, part.langs) if part else None
        return Tagger(own, Wordlist.read(self.directory / words) if words else NO_WORDS, among)
