"""The base install, away from the checkout."""

import json
import os
import subprocess
import sys

import pytest

from support.processes import ROOT, offramp, refusal

LOOPBACK_ONLY = """
import os, sys
def watch(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        os._exit(99)
sys.addaudithook(watch)
"""


def pip(python, *arguments):
    subprocess.run([python, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    directory = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", directory], check=True)
    return directory


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, environment, tmp_path_factory):
    python, source = environment / "bin/python", f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        wheels = tmp_path_factory.mktemp("dist")
        pip(python, "wheel", "--no-deps", "--wheel-dir", wheels, ROOT)
        (source,) = wheels.iterdir()
    pip(python, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", source)
    home, hooks = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("hooks")
    (hooks / "sitecustomize.py").write_text(LOOPBACK_ONLY)
    variables = {"HOME": str(home), "PATH": os.defpath, "PYTHONPATH": str(hooks)}
    yield {"program": [environment / "bin/offramp"], "cwd": home, "env": variables}
    pip(python, "uninstall", "--yes", "offramp")


def test_classify_and_run_need_no_download_and_leave_nothing_behind(installed, deployment):
    classified = json.loads(offramp("classify", "-", stdin="you stupid idiot", **installed).stdout)
    deployment.send([{"text": "you stupid idiot"}])
    deployment.run_to_end(**installed)
    assert [{**verdict, "source": None} for verdict in deployment.verdicts()] == [classified]
    assert classified["label"] == "OFF"
    # ONNX Runtime's telemetry, were it on, would store a device id here.
    assert list(installed["cwd"].iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        (["demo"], "local"),
        (["classify", "-", "--device=cuda"], "gpu"),
        (["train", "encoder", "--data=-", "--out=out"], "train"),
    ],
)
def test_a_missing_extra_gives_its_install_command(installed, arguments, extra):
    assert f"pip install '.[{extra}]'" in refusal(*arguments, stdin="text,label\nhi,0", **installed)
