from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class VisibleText:
    text: str
    hid_text: bool
    dropped_links: bool


def html_to_text(html: str, *, links: bool = False) -> VisibleText:
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(html)
    tree.strip_tags(["head", "script", "style", "template"])
    return VisibleText(tree.text(separator=" ").strip(), False, False)


def visible_html(html: str) -> str:
    from html import escape

    return escape(html_to_text(html).text)
