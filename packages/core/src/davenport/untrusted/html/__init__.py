"""HTML as a person would see it. The parser and the style engine load on first use."""

from dataclasses import dataclass

from davenport.untrusted.cleaning import clean


@dataclass(frozen=True, slots=True)
class VisibleText:
    text: str
    hid_text: bool
    dropped_links: bool


def html_to_text(html: str, *, links: bool = False) -> VisibleText:
    """The visible content as compact, clean text. `links` keeps every link's target.

    Raises TooLarge past the limits of `limits.py`.
    """
    from davenport.untrusted.html.links import Links
    from davenport.untrusted.html.pruning import show
    from davenport.untrusted.html.text import TextWriter

    targets = Links(keep_all=links)
    writer = TextWriter(targets)
    hid_text = show(html, writer)
    return VisibleText(clean(writer.result()), hid_text, targets.dropped)


def visible_html(html: str) -> str:
    """The visible content as bare markup: structure and links, no style and nothing that loads.

    Raises TooLarge past the limits of `limits.py`.
    """
    from davenport.untrusted.html.markup import MarkupWriter
    from davenport.untrusted.html.pruning import show

    writer = MarkupWriter()
    show(html, writer)
    return clean(writer.result())
