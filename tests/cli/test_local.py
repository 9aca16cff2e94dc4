import os
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from offramp.local import jars
from offramp.local.demo import sample_posts
from support.kafka import Kafka
from support.processes import offramp, refusal


def settings(*mirrors):
    entries = "".join(
        f"<mirror><mirrorOf>{of}</mirrorOf><url>{url}</url></mirror>" for of, url in mirrors
    )
    return f'<settings xmlns="http://maven.apache.org/SETTINGS/1.2.0"><mirrors>{entries}</mirrors></settings>'


def test_the_demo_shows_each_verdict_and_each_beta_then_cleans_up(tmp_path):
    shown = offramp("demo", "--pause=0", env={**os.environ, "TMPDIR": str(tmp_path)}).stdout
    rows = re.findall(r"^(OFF|NOT) +(?:IND|GRP|OTH|UNT)? +(\S+) +[01]\.\d\d  ", shown, re.MULTILINE)
    assert len(rows) == len(sample_posts())
    assert len({lang for _, lang in rows}) >= 12
    strict, even, lenient = map(int, re.findall(r"β = \S+ flags (\d+)", shown))
    assert strict < even < lenient
    assert even == sum(label == "OFF" for label, _ in rows)
    assert list(tmp_path.iterdir()) == []


def test_a_broker_keeps_its_data_across_restarts(tmp_path):
    kafka = Kafka(tmp_path / "a b\\c é").start("--topic=posts", "--partitions=2")
    try:
        kafka.send("posts", [b"kept"])
        assert kafka.stop() == 0
        kafka.start("--topic=posts")
        assert [message.value() for message in kafka.read("posts")] == [b"kept"]
        assert len(kafka.topics()["posts"].partitions) == 2
    finally:
        kafka.stop()


def test_a_port_or_directory_in_use_is_named(kafka, tmp_path):
    assert f"port {kafka.port}" in refusal("broker", f"--port={kafka.port}", f"--dir={tmp_path}")
    assert "another broker" in refusal("broker", "--port=0", f"--dir={kafka.directory}")


@pytest.mark.parametrize(
    ("mirrors", "chosen"),
    [
        ([], None),
        ([("other", "a")], None),
        ([("*,!central", "a")], None),
        ([("external:*", "a/")], "a"),
        ([("*", "a"), ("other, central", "b")], "b"),
    ],
)
def test_the_mirror_is_the_one_that_maven_would_choose(tmp_path, mirrors, chosen):
    (tmp_path / "settings.xml").write_text(settings(*mirrors))
    assert jars.maven_mirror(tmp_path / "settings.xml") == chosen


def test_without_mvn_the_same_jars_are_fetched(tmp_path, monkeypatch):
    usual = jars.kafka_jars(print)
    monkeypatch.setattr(shutil, "which", lambda _: None)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    fetched = {file.name for file in jars.kafka_jars(print).iterdir()}
    assert f"kafka-clients-{jars.KAFKA_VERSION}.jar" in fetched
    assert fetched == {file.name for file in usual.iterdir()}


def test_without_mvn_jars_come_from_the_mirror_once(tmp_path, monkeypatch):
    artifact = tmp_path / "mirror/example/thing/1"
    artifact.mkdir(parents=True)
    (artifact / "thing-1.pom").write_text(
        f"<project>{jars._xml('example', 'thing', '1')}</project>"
    )
    (artifact / "thing-1.jar").write_text("jar")
    monkeypatch.setattr(jars, "_ARTIFACTS", [("example", "thing", "1")])
    monkeypatch.setattr(shutil, "which", lambda _: None)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        (tmp_path / ".m2").mkdir()
        (tmp_path / ".m2/settings.xml").write_text(
            settings(("*", f"http://127.0.0.1:{server.server_port}"))
        )
        try:
            fetched = jars.kafka_jars(print)
        finally:
            server.shutdown()
    assert [file.name for file in fetched.iterdir()] == ["thing-1.jar"]
    assert jars.kafka_jars(pytest.fail) == fetched
