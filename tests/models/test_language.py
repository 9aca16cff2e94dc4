import pytest

from offramp import Moderator
from offramp_models.data.examples import Example
from offramp_models.families.tagger import fit_tagger
from offramp_models.runtime.loading import Loader
from offramp_models.text.language import standard_tag
from support import toy
from support.processes import refusal


@pytest.mark.parametrize(
    ("text", "lang"),
    [
        ("WHERE DID YOU PUT\nTHE KEYS THIS TIME", "en"),
        ("@ali Bugün işe geç kaldım https://example.com", "tr"),
        ("Jeg glæder mig til at se jer i morgen", "da"),
        ("Nuk e di çfarë të them për këtë", "sq"),
        ("Θα τα πούμε αύριο το πρωί", "el"),
        ("سأراك غدا في الصباح", "ar"),
        ("Ik heb mijn fiets bij het station laten staan", "nl"),
        ("明日は雨が降るそうです", "ja"),
        ("فردا صبح می‌بینمت", "fa"),
        ("שלום", "he"),
        ("สวัสดี", "th"),
        ("", "und"),
        ("@ann 😂 12:30 https://example.com", "und"),
    ],
)
def test_a_post_is_tagged_by_its_words(moderator, text, lang):
    assert moderator.model.prepare([text], [None]).langs == [lang]


def test_named_languages_are_the_only_ones_detected():
    posts = ["Jag längtar till sommaren", "Wir sehen uns morgen früh", "see you tomorrow", "😂"]
    verdicts = Moderator(languages=["DA", "en-GB", "sv"]).moderate(posts)
    assert verdicts[1].lang in {"da", "en", "sv"}
    assert [verdicts[row].lang for row in (0, 2, 3)] == ["sv", "en", "und"]


def test_a_language_that_cannot_be_detected_is_refused():
    assert '"english". Use tags such as' in refusal("classify", __file__, "--languages=da,english")


@pytest.mark.parametrize(
    ("given", "tag"),
    [("pt_BR", "pt"), (" EN ", "en"), ("ur-latn-PK", "ur-Latn"), ("zh-Hans", "zh"), ("und", None),
     ("English", None), ("", None), (None, None)],
)  # fmt: skip
def test_a_locale_is_reduced_to_its_language(given, tag):
    assert standard_tag(given) == tag


def test_a_fitted_tagger_knows_its_own_languages_and_leaves_others_their_tags(tmp_path):
    def coined(text):
        return text.translate(str.maketrans("aeiou", "ŭŏĭĕă"))

    texts = [row["text"] for row in toy.rows(800)]
    examples = [Example(text, "NOT", lang="en") for text in texts]
    examples += [Example(coined(text), "NOT", lang="qaa") for text in texts]
    tagger = Loader(tmp_path).tagger(fit_tagger(examples, tmp_path), None)
    asked = ["garden rain bread", coined("garden rain bread"), "спасибо большое за вашу помощь"]
    assert [tagger.tag(text) for text in asked] == ["en", "qaa", "ru"]
