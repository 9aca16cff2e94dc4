import os
import sys

from support.processes import ROOT, offramp


def test_the_gpu_benchmark_runs_on_torchs_cpu_device(corpus):
    table = offramp(
        *("--device=cpu", "--posts=40", "--repeats=1", "--processes=1"),
        program=[sys.executable, ROOT / "benchmarks" / "gpu.py"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    ).stdout
    assert table.count(" × |") == 2
