"""Offensive-language verdicts for streams of posts."""

from offramp.messages import Post, Source, Verdict
from offramp.moderator import Moderator
from offramp_models.errors import OfframpError

__all__ = ["Moderator", "OfframpError", "Post", "Source", "Verdict"]
