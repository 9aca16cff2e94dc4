"""What a worker writes."""

import json
import time

import pytest
from confluent_kafka import Producer

from offramp.local.demo import sample_posts
from offramp_models.data.reader import Columns, read_labels
from support.processes import json_lines, offramp, write_json_lines


def assert_equal_to_classify(deployment, texts, *flags):
    posts = [{"id": number, "text": text} for number, text in enumerate(texts)]
    deployment.send((post, {"key": str(post["id"])}) for post in posts)
    deployment.run_to_end(*flags)
    streamed = sorted(deployment.verdicts(), key=lambda verdict: verdict["id"])
    file = write_json_lines(deployment.directory / "posts.jsonl", posts)
    classified = json_lines(offramp("classify", file, *flags).stdout)
    assert [{**verdict, "source": None} for verdict in streamed] == classified
    assert len(streamed) == deployment.committed() == len(texts)


def test_verdicts_equal_those_of_classify(deployment):
    assert_equal_to_classify(deployment, sample_posts(), "--beta=2")


def test_all_olid_test_posts_get_the_verdicts_of_classify(deployment, corpus):
    rows = read_labels([corpus / "olid.en.jsonl.gz"], Columns())
    texts = [row.text for row in rows if row.split == "test"]
    assert len(texts) == 860
    assert_equal_to_classify(deployment, texts, "--expected-share=0.3")


def test_a_verdict_keeps_the_key_and_traces_and_offensive_ones_are_flagged(deployment, kafka):
    flagged, began = kafka.topic(), time.time()
    headers = [("traceparent", b"00-abc"), ("authorization", b"secret")]
    options = {
        "key": b"\xffann",
        "headers": headers,
        "timestamp": int(began - 3600) * 1000,
        "partition": 1,
    }
    deployment.send([({"id": "a", "text": "you stupid idiot"}, options), {"text": "good morning"}])
    deployment.run_to_end(f"--flagged={flagged}")
    (copy,) = kafka.read(flagged)
    (message,) = (message for message in kafka.read(deployment.output) if message.key())
    assert (copy.key(), copy.value()) == (b"\xffann", message.value())
    assert message.headers() == [("traceparent", b"00-abc")]
    assert message.timestamp()[1] / 1000 >= began
    verdict = json.loads(message.value())
    assert list(verdict) == [
        "id", "label", "score", "type", "target", "action", "lang", "threshold",
        "model", "policy", "source",
    ]  # fmt: skip
    assert verdict["source"] == {"topic": deployment.input, "partition": 1, "offset": 0}


def test_a_key_lands_where_javas_client_would_put_it(deployment, kafka):
    deployment.send(
        [({"text": "hi"}, {"key": f"user{number}"}) for number in range(30)], partitioner="murmur2"
    )
    deployment.run_to_end()
    placed = {
        (m.partition(), json.loads(m.value())["source"]["partition"])
        for m in kafka.read(deployment.output)
    }
    assert placed == {(0, 0), (1, 1), (2, 2)}


def test_nested_fields_are_followed_and_a_language_counts_only_when_named(deployment):
    post = {
        "lang": "de",
        "key": {"n": 4},
        "record": {"body": "see you all tomorrow", "langs": ["fr"]},
    }
    deployment.send([post])
    deployment.run_to_end("--text-field=record.body", "--id-field=key.n")
    deployment.send([post])
    deployment.run_to_end("--text-field=record.body", "--lang-field=record.langs.0")
    assert {(v["id"], v["lang"]) for v in deployment.verdicts()} == {(4, "en"), (None, "fr")}


def test_a_message_can_be_the_post_itself(deployment):
    deployment.send([b"you stupid idiot {"])
    deployment.run_to_end("--input-format=text")
    assert [verdict["label"] for verdict in deployment.verdicts()] == ["OFF"]


def test_compressed_input_is_read(deployment):
    for compression in "gzip", "snappy", "lz4", "zstd":
        deployment.send(
            [{"id": compression, "text": "hello " * 50}], **{"compression.type": compression}
        )
    deployment.run_to_end()
    assert sorted(verdict["id"] for verdict in deployment.verdicts()) == [
        "gzip",
        "lz4",
        "snappy",
        "zstd",
    ]


@pytest.mark.parametrize("last", ["abort", "commit"])
def test_aborted_posts_are_not_judged_and_markers_leave_no_lag(deployment, kafka, last):
    producer = Producer({**kafka.config, "transactional.id": deployment.group})
    producer.init_transactions()
    for ending in "commit", "abort", last:
        producer.begin_transaction()
        producer.produce(deployment.input, json.dumps({"id": ending, "text": "hello"}), partition=0)
        producer.flush()
        getattr(producer, f"{ending}_transaction")()
    deployment.run_to_end()
    assert [verdict["id"] for verdict in deployment.verdicts()] == ["commit"] * (
        1 + (last == "commit")
    )
    assert deployment.committed() == kafka.size(deployment.input) == 6


def test_a_group_that_starts_at_the_latest_misses_nothing_after_its_first_start(deployment):
    deployment.send([{"id": "old", "text": "hello"}])
    deployment.run_to_end("--start=latest")
    deployment.send(({"id": "new", "text": "hello"}, {"partition": part}) for part in range(3))
    deployment.run_to_end("--start=latest")
    assert [verdict["id"] for verdict in deployment.verdicts()] == ["new"] * 3
