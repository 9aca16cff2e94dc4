"""What a platform wraps around a post's words: HTML, links, mentions and hashtags.

Every repetition here is bounded or possessive, so matching takes linear time.
"""

import html

import regex

LINK = "url"
MENTION = "@user"
PLACEHOLDER = regex.compile(rf"{MENTION}\b|\b{LINK}\b")

# Only real tag names with real attributes count, or "<you idiot>" would vanish unread.
_INLINE = "a|abbr|b|code|del|em|font|i|ins|mark|s|small|span|strike|strong|sub|sup|u"
_BLOCK = "blockquote|body|br|div|h[1-6]|hr|html|img|li|ol|p|pre|table|td|th|tr|ul"
_ATTRIBUTE = r"""\s++[\w:-]++=(?:"[^"<>]*+"|'[^'<>]*+'|[^\s"'<>]++)"""
_TAG = regex.compile(rf"(?i)</?(?:(?P<inline>{_INLINE})|{_BLOCK})(?:{_ATTRIBUTE})*+\s*+/?>")
_SHOWN_ATTRIBUTE = regex.compile(r"""(?i)\s(?:alt|title)=(?:"([^"]*+)"|'([^']*+)')""")
# Exports that keep a post on one line write its line breaks like this.
_WRITTEN_BREAK = regex.compile(r"<LF>|\|LBR\|")
# html.unescape alone would rewrite "this&not that", and raises on a very long number.
_ENTITY = regex.compile(r"&(?:amp;)?(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z][a-zA-Z\d]{1,30});")

# Links and handles end where ASCII does: Chinese and Japanese put no space after them.
_LINK = regex.compile(r"(?ai)(?:https?://|\bwww\.(?=\w)|\bpic\.twitter\.com/)[\w\-.~:/?#@$&+;=%]++")
# "@" also stands for "a", so "b@stard.Go" is no address, and "@ss" no handle.
_EMAIL = regex.compile(
    r"(?a)(?<![\w.+@-])[\w.+-]{3,}+@[\w-]{3,}+(?:\.[\w-]++)++"
    r"(?<=\.(?:com|edu|gov|info|net|org|[a-z]{2}))"
)
_HANDLE = (
    r"@(?!(?i:ss(?:e|hat|hole|wipe)?s?)\b)\w++"
    r"(?:@[\w-]++(?:\.[\w-]++)++|\.bsky\.social)?+(?![$*@])"
)
_MENTIONS = regex.compile(rf"(?a)(?<![\w@$*]){_HANDLE}(?:\s++{_HANDLE})*+")
_HASHTAG = regex.compile(r"(?<![a-zA-Z\d])#(\w++)")
_HASHTAG_JOINT = regex.compile(
    r"_|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L})(?=\d{2,4}$)"
)


def strip_html(text: str) -> str:
    """Leave what a browser would show."""
    if "<" in text or "|" in text:
        text = _TAG.sub(_shown_of_tag, _WRITTEN_BREAK.sub("\n", text))
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text)
    return text


def mask_addresses(text: str) -> str:
    """Put one placeholder for each link or e-mail address, and one for each run of mentions."""
    text = _LINK.sub(f" {LINK} ", text)
    return _MENTIONS.sub(MENTION, _EMAIL.sub(LINK, text)) if "@" in text else text


def split_hashtags(text: str) -> str:
    """Turn "#GoHome" and "#go_home" into words."""
    if "#" not in text:
        return text
    return _HASHTAG.sub(lambda tag: " " + _HASHTAG_JOINT.sub(" ", tag[1]), text)


def _shown_of_tag(tag: regex.Match[str]) -> str:
    shown = "".join(f" {double}{single} " for double, single in _SHOWN_ATTRIBUTE.findall(tag[0]))
    return shown or ("" if tag["inline"] else "\n")
