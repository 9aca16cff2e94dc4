"""`offramp run` with the scoring taken out: every post gets the same verdict."""

from msgspec import structs

from offramp import Moderator
from offramp.cli.app import main

_judge = Moderator.moderate


def moderate(self, posts):
    if not hasattr(self, "verdict"):
        (self.verdict,) = _judge(self, ["hello"])
    return [structs.replace(self.verdict, id=post.id, source=post.source) for post in posts]


if __name__ == "__main__":
    Moderator.moderate = moderate
    main()
