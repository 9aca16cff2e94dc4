"""Fits an encoder's type and target heads again, on the files that define those labels best."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from offramp_models.data.examples import Example
from offramp_models.networks.encoder import Encoder
from offramp_models.scores import TARGETS, TYPES
from offramp_models.text.tokens import Windows, batches_by_length


@torch.no_grad()
def refit_heads(network: Encoder, windows: Windows, examples: Sequence[Example]) -> None:
    """A head whose classes do not all occur in the cleaned examples stays as it is."""
    ids = [windows.first(tokens) for tokens in windows.tokens([row.text for row in examples])]
    # These heads average the tokens' votes, which is the same as voting on the average token.
    states = np.empty((len(ids), network.heads.in_features))
    for rows in batches_by_length(ids, 2048, padded=False):
        output = network.body(input_ids=torch.tensor([ids[row] for row in rows]))
        states[rows] = output.last_hidden_state.mean(dim=1).numpy()

    def refit(outputs: slice, labels: Sequence[str | None], classes: Sequence[str]) -> None:
        if set(classes) <= set(labels):
            rows = [row for row, label in enumerate(labels) if label]
            answers = [classes.index(label) for label in labels if label]
            model = LogisticRegression(C=0.3, class_weight="balanced", max_iter=1000)
            model.fit(states[rows], answers)
            network.heads.weight[outputs] = torch.from_numpy(model.coef_)
            network.heads.bias[outputs] = torch.from_numpy(model.intercept_)

    refit(slice(1, 2), [row.type for row in examples], TYPES)
    refit(slice(2, None), [row.target for row in examples], TARGETS)
