"""Anyone's Markdown as HTML that runs nothing and loads nothing. A browser sets its maths."""

import functools
import html
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import tostring

import mistune
import nh3
from latex2mathml.converter import convert_to_element
from markupsafe import Markup

Attachments = Mapping[str, Mapping[str, str]]
"""As in a notebook's cell: by name, then by media type, a picture in base64."""

MOST_CHARACTERS = 20_000
"""Longer text is shown as it was typed, since the time to parse it can grow with its square."""

_TYPED_TAGS = (
    "a b blockquote br center code del details div em font h1 h2 h3 h4 h5 h6 hr i kbd li ol p pre "
    "s small span strong sub summary sup table tbody td th thead tr u ul"
)
_MATH_TAGS = (
    "math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub "
    "msubsup msup mtable mtd mtext mtr munder munderover"
)
_MATH_ATTRIBUTES = (
    "accent columnalign display displaystyle fence form largeop linethickness mathvariant "
    "movablelimits notation scriptlevel stretchy width"
)
_NOT_A_TAG = re.compile(
    rf"<(?!/?(?:{_TYPED_TAGS.replace(' ', '|')})"
    r"""(?:\s+(?:open|[\w-]+=(?:"[^"]*"|'[^']*'|[^\s"'<>]+)))*\s*/?>)""",
    re.I,
)
_PICTURE = re.compile(r"data:image/(png|jpeg|gif);base64,")


def _between(opening: str, name: str, closing: str) -> str:
    """A blank line or a second opening ends the search, which keeps its time linear."""
    return rf"{opening}(?P<{name}>(?:(?!{opening}|\n *\n)[\s\S])+?){closing}"


# Jupyter's delimiters, which are more lenient than those of mistune's own plugin.
_OUTER = r"\{(?:align|equation|eqnarray|gather|multline)\*?\}"
_DISPLAY = "|".join(
    (
        _between(r"\$\$", "dollars", r"\$\$"),
        _between(r"\\\\\[", "brackets", r"\\\\\]"),
        "(?P<environment>{})".format(_between(rf"\\begin{_OUTER}", "lines", rf"\\end{_OUTER}")),
    )
)
_INLINE = r"\$(?P<dollar>(?:[^$\\]|\\.)+)\$(?!\d)|" + _between(r"\\\\\(", "parentheses", r"\\\\\)")
_MACRO = re.compile(r"\\(def|(re)?new(command|environment)|DeclareMathOperator)\b")


def render(text: str, attachments: Attachments | None = None) -> Markup:
    """What is not Markdown, maths or a harmless tag stays visible as text."""
    if len(text) > MOST_CHARACTERS:
        pictures = (_picture(name, bundle) for name, bundle in (attachments or {}).items())
        return clean(f"<pre>{html.escape(text)}</pre>{''.join(pictures)}")
    return clean(str(_parser(attachments)(text))) if attachments else _without_pictures(text)


@functools.lru_cache(maxsize=500)  # a rubric gives many students the same comment
def _without_pictures(text: str) -> Markup:
    return clean(str(_WITHOUT_PICTURES(text)))


def clean(page: str) -> Markup:
    """HTML without the tags and attributes that are not on the allow-list."""
    return Markup(_allow_list().clean(page))


def _parser(attachments: Attachments) -> mistune.Markdown:
    plugins: list[Any] = [_maths, "strikethrough", "table"]
    return mistune.create_markdown(renderer=_Renderer(attachments), plugins=plugins)


@functools.cache
def _allow_list() -> nh3.Cleaner:
    def attribute(tag: str, name: str, value: str) -> str | None:
        if name == "href":
            return value if value.startswith(("https://", "http://", "mailto:")) else None
        return value if name != "src" or _PICTURE.match(value) else None

    return nh3.Cleaner(
        tags={"img", *_TYPED_TAGS.split(), *_MATH_TAGS.split()},
        attributes={"a": {"href"}, "img": {"alt", "src"}, "ol": {"start"}}
        | {tag: set(_MATH_ATTRIBUTES.split()) for tag in _MATH_TAGS.split()},
        url_schemes={"data", "http", "https", "mailto"},
        attribute_filter=attribute,
    )


class _Renderer(mistune.HTMLRenderer):
    def __init__(self, attachments: Attachments) -> None:
        super().__init__(escape=False)
        self._attachments = attachments

    def inline_html(self, html: str) -> str:
        """The allow-list would drop the middle of `a<b and c>d`."""
        return _NOT_A_TAG.sub("&lt;", html)

    block_html = inline_html

    def image(self, text: str, url: str, title: str | None = None) -> str:
        name = unquote(url.removeprefix("attachment:"))
        return _picture(name, self._attachments.get(name, {}))

    def formula(self, text: str, display: str) -> str:
        as_typed = f"<code>{html.escape(text)}</code>"
        if _MACRO.search(text):  # a few lines of macros can expand without limit
            return as_typed
        try:
            tree = convert_to_element(_known_environments(text), display=display)
        except Exception:  # it has a class for each kind of TeX that it does not know, and no base
            return as_typed
        for element in tree.iter():
            element.text = html.unescape(element.text or "")
        return tostring(tree, encoding="unicode", short_empty_elements=False)


def _known_environments(tex: str) -> str:
    """The converter knows one unnumbered environment for several lines."""
    tex = re.sub(r"\\(begin|end)\{equation\*?\}", "", tex)
    return re.sub(
        r"\\(begin|end)\{(align|aligned|eqnarray|gather|multline)\*?\}", r"\\\1{align*}", tex
    )


def _picture(name: str, bundle: Mapping[str, str]) -> str:
    for kind, data in bundle.items():
        if _PICTURE.match(address := f"data:{kind};base64,{''.join(data)}"):
            return f'<img alt="picture" src="{html.escape(address)}">'
    return f"(a picture that cannot be shown: {html.escape(name[:100])})"


def _maths(markdown: mistune.Markdown) -> None:
    def formula(_: Any, match: re.Match[str], state: mistune.InlineState) -> int:
        inline = match["dollar"] or match["parentheses"]
        tex = inline or match["dollars"] or match["brackets"] or match["environment"]
        display = "inline" if inline else "block"
        state.append_token({"type": "formula", "raw": tex, "attrs": {"display": display}})
        return match.end()

    def unbroken(_: Any, match: re.Match[str], state: mistune.BlockState) -> int:
        """A line of a formula may look like an item of a list, or like a heading's underline."""
        state.add_paragraph(match[0])
        return match.end()

    markdown.inline.register("formula", f"{_DISPLAY}|{_INLINE}", formula, before="escape")
    markdown.block.register(
        "unbroken", rf"^[^`\n$\\]*+(?:[$\\][^`\n$\\]*+)*?(?:{_DISPLAY}).*\n?", unbroken
    )


_WITHOUT_PICTURES = _parser({})
