import pytest
from hypothesis import given, strategies

from offramp_models.text.cleaning import MAX_CHARACTERS, clean, too_long


@pytest.fixture(scope="module")
def words(moderator):
    return moderator.model.tagger.words


@pytest.mark.parametrize(
    ("post", "cleaned"),
    [
        ("See https://example.com/a?b=1&c=2 and www.example.org", "see url and url"),
        ("write to sam@example.com", "write to url"),
        ("看https://example.com你这个笨蛋", "看 url 你这个笨蛋"),
        ("@ann @bob_2 @cy@example.social hello", "@user hello"),
        (
            '<p>one</p><p>t<b>w</b>o<br/>three <img src="a.png" alt="four"></p>',
            "one two three four",
        ),
        ("<you idiot> and 1 < 2 > 0", "<you idiot> and 1 < 2 > 0"),
        ("<b you idiot>", "<b you idiot>"),
        (
            "fish &amp; chips &amp;gt; soup &#128514; this&not that",
            "fish & chips > soup 😂 this&not that",
        ),
        (
            "#GoHomeNow #go_home #BBCNews #Vote2024 in C#",
            "go home now go home bbc news vote 2024 in c#",
        ),
        ("NOOOOO waaaay!!!!! 10000", "noo waay!! 10000"),
        ("one\r\ntwo\tthree<LF>four", "one two three four"),
    ],
)
def test_markup_gives_way_to_words(post, cleaned):
    assert clean(post) == cleaned


@pytest.mark.parametrize(
    "disguised",
    [
        "ѕtuріd", "stυpιd", "ＳＴＵＰＩＤ", "𝐬𝐭𝐮𝐩𝐢𝐝", "ⓢⓣⓤⓟⓘⓓ", "ꜱᴛᴜᴘɪᴅ", "🆂🆃🆄🅿🅸🅳", "s̷t̷u̷p̷i̷d̷",
        "s\u0301\u0316\u0334tupid", "st\u200bu\u200dp\u00adi\ufeffd", "stu\x00pid", "stu\ud83dpid",
        "\u202estupid", "s t u p i d", "s.t.u.p.i.d", "S-T-U-P-I-D", "5tup1d", "$tup!d",
        "s  t  u  p  i  d", "s\nt\nu\np\ni\nd", "s - t - u - p - i - d", "s t u p 1 d",
        "&#115;tupid", "stu<i></i>pid",
    ],
    ids=ascii,
)  # fmt: skip
def test_a_disguised_word_is_read_plainly(disguised):
    assert clean(f"you are {disguised} today") == "you are stupid today"


@pytest.mark.parametrize(
    ("post", "cleaned"),
    [
        ("ты дypaк", "ты дурак"),
        ("ты д у р а к", "ты дурак"),
        ("είσαι βλάκaς", "είσαι βλάκας"),
        ("غـــبي", "غبي"),
        ("笨 蛋 啊", "笨蛋啊"),
        ("kiss my аѕѕ now", "kiss my ass now"),
        ("y o u  f o o l", "you fool"),
        ("@ann cyкa тупая", "@user сука тупая"),
        ("@ann хер", "@user хер"),
        ("ты тупая cyka", "ты тупая сука"),
        ("you @sshole, dumb @ss", "you asshole, dumb ass"),
        ("b@stard.Go www...idiot", "bastard.go www..idiot"),
        ("no!b1tch sh!t id!ot", "no!bitch shit idiot"),
        ("ΟΔΟΣ", "οδος"),
        ("İSTANBUL IŞIK", "istanbul ışık"),
        ("I met Erdoğan", "i met erdoğan"),
    ],
)
def test_each_script_is_restored_to_itself(post, cleaned):
    assert clean(post) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        "καλημέρα, το νερό και ο καφές είναι εδώ",
        "а я и не знал, что у нас есть iphone",
        "її ґанок і сорока",
        "ılık çay içtik, çok şükür",
        "السَّلَامُ عَلَيْكُمْ",
        "می\u200cخواهم بروم",
        "क्षमा कीजिए, मैं हिंदी में लिखता हूँ क्\u200dष",
        "நன்றி, வணக்கம்",
        "今天天气很好。ありがとう 안녕하세요",
        "tiếng việt rất đẹp",
        "👨\u200d👩\u200d👧 👍🏽 🇩🇰 🖕",
        "my 1st mp3 cost $5, or 100k in covid19 money",
        "wow!great oh!shit stop!it",
        "5mins 3days 1million top5 iphone11",
        "το youtube και το facebook messenger",
        "il y a à manger, a i w domu, il y a l'air",
        "a *really* good 1v1 or 3v3, 5*3, liebe lehrer*innen",
    ],
)
def test_honest_text_is_unharmed(words, text):
    assert clean(text) == clean(text, words) == text


@pytest.mark.parametrize(
    ("post", "cleaned"),
    [
        ("w h a t a c o m p l e t e f o o l", "what a complete fool"),
        ("t h e y d o n't k n o w", "they don't know"),
        ("т ы т у п о й д у р а к", "ты тупой дурак"),
        ("y*u st*pid m*r*n, f***ing id*ot", "you stupid moron, fucking idiot"),
        ("5h3 15 4n 1d10t 4nd 4 l053r", "she is an idiot and 4 loser"),
        ("1d10t, 1o5er", "idiot, loser"),
        ("zq*xj", "zq*xj"),
    ],
)
def test_known_words_are_read_through_heavier_disguises(words, post, cleaned):
    assert clean(post, words) == cleaned


@given(strategies.text(strategies.characters()) | strategies.text("ab1 *'я"))
def test_any_string_becomes_one_line_of_utf8(words, text):
    cleaned = clean(text, words)
    assert cleaned.encode().decode() == " ".join(cleaned.split())


@pytest.mark.parametrize(
    "unit",
    ["<a ", '<a b="', "<a b=c ", "@a ", "@a@b.", "a.", "a ", "a1", "a!", "$", "&#1", "1",
     "#aB", "aа", "\u0301\u0316", "\u0f73\u0f71\uff9e", "\u200d", "I ş", " ", "!a", "a 1 ", "a*",
     "a*b ", "b c "],
    ids=ascii,
)  # fmt: skip
def test_the_end_of_a_huge_repetitive_post_is_reached(words, unit):
    """At this length, a pattern that took quadratic time would not finish."""
    assert clean(unit * (5 * MAX_CHARACTERS // len(unit)) + "é_\n\nthe end", words).endswith(
        "the end"
    )


def test_the_limit_counts_what_a_post_expands_to():
    assert not too_long("x…" * (MAX_CHARACTERS // 2))
    assert too_long("x" * (MAX_CHARACTERS + 1))
    assert too_long("\ufdfa" * 20_000)
