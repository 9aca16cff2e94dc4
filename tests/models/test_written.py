import random
from collections import Counter

import pytest

from offramp_models.data.reader import Columns, read_labels
from offramp_models.data.written import written_posts
from offramp_models.text.cleaning import clean

LANGUAGES = "ar da de el en es fr hi hi-Latn id it ko pt ru sq tr ur-Latn zh"


@pytest.fixture(scope="module")
def posts():
    return list(written_posts(random.Random(0)))


def test_each_language_of_the_papers_has_posts_of_both_labels(posts):
    counts = Counter((post.lang, post.label) for post in posts)
    assert min(counts[lang, label] for lang in LANGUAGES.split() for label in ("OFF", "NOT")) >= 75


def test_no_post_is_blank_or_has_both_labels(posts):
    off, harmless = ({post.text for post in posts if post.label == one} for one in ("OFF", "NOT"))
    assert not off & harmless
    assert all(post.text.strip() for post in posts)


def test_no_post_is_a_case_of_a_functional_test_set(posts, corpus):
    files = [corpus / f"{name}.en.jsonl.gz" for name in ("hatecheck", "identity_templates")]
    cases = {row.text.lower().strip(".!? ") for row in read_labels(files, Columns())}
    assert not cases & {clean(post.text).strip(".!? ") for post in posts}
