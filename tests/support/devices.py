import pytest
import torch

from offramp_models.runtime.cuda import TorchEngine
from offramp_models.runtime.loading import Loader

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=NEEDS_GPU)]


class TorchLoader(Loader):
    """Takes the CUDA runtime even for "cpu", which then means torch's CPU device."""

    def engine(self, part):
        return TorchEngine(self.directory, part, self.device)
