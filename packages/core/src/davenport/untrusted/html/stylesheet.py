"""Which declarations a document's <style> elements give to which of its elements."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from davenport.untrusted.html.declarations import Declaration, parse, simplify
from davenport.untrusted.html.limits import refuse
from davenport.untrusted.html.values import VIEWPORT, length

_MAX_CHARACTERS = 500_000
_MAX_WORK = 20_000_000  # In visits by the parser's own matcher; ours cost _STEP each.
_STEP = 50
_FEW = 4  # From so few ancestors, searching down beats looking up from every candidate.

_BRACKETS = r"\[[^\[\]]*+\]|\([^()]*+\)"
_SELECTOR = re.compile(rf"(?:{_BRACKETS}|[^,])++")
_COMPOUND = re.compile(rf"([>+~]?)\s*+((?:{_BRACKETS}|[^\s>+~])++)")
_PSEUDO_ELEMENT = re.compile(r"::|:(?:before|after|first-l)")
_COSTLY = re.compile(r":nth-|-of-type|:has|\([^()]*[\s>+~]")
_OTHER_MEDIA = re.compile(r"print|speech|dark|portrait|amzn|yahoo")
_WIDTH = re.compile(r"(min|max)-(?:device-)?width\s*+:\s*+([^\s)]++)")

Nodes = dict[int, LexborNode]


def match_rules(
    tree: LexborHTMLParser, tags: int, custom: Mapping[str, str]
) -> dict[int, list[Declaration]]:
    """By each element's `mem_id`, its declarations from the weakest to the strongest."""
    sheets = [
        style.text() for style in tree.tags("style") if _applies(style.attributes.get("media"))
    ]
    if sum(map(len, sheets)) > _MAX_CHARACTERS:
        raise refuse(f"more than {_MAX_CHARACTERS:,} characters of style rules")
    rules = [
        (selector.strip(), declarations, weight)
        for sheet in sheets
        for selectors, block in _rules(simplify(sheet))
        if (declarations := parse(block, custom))
        and (weight := sum(_STEP + 5 * len(value) for _, value, _ in declarations))
        for selector in _SELECTOR.findall(selectors)
        if not _PSEUDO_ELEMENT.search(selector)
    ]
    matcher = _Matcher(tree, tags)
    matched: defaultdict[int, list[Declaration]] = defaultdict(list)
    for selector, declarations, weight in sorted(rules, key=lambda rule: _specificity(rule[0])):
        nodes = matcher.select(selector)
        matcher.spend(len(nodes) * weight)
        for key in nodes:
            matched[key] += declarations
    return matched


def _rules(css: str) -> Iterator[tuple[str, str]]:
    """The selectors and the block of each rule that is in force on a desktop screen."""
    css = css.replace("<!--", " ").replace("-->", " ")
    enclosing: list[tuple[str, bool]] = []
    for text, brace in re.findall(r"([^{}]*+)([{}]|\Z)", css):
        if brace == "{":
            prelude = text.rpartition(";")[2].strip()
            in_force = not enclosing or enclosing[-1][1]
            enclosing.append((prelude, in_force and _at_rule_applies(prelude)))
        elif enclosing:
            prelude, in_force = enclosing.pop()
            if in_force and not prelude.startswith("@"):
                yield prelude, text


def _at_rule_applies(prelude: str) -> bool:
    if prelude.startswith("@media"):
        return _applies(prelude.removeprefix("@media"))
    return not prelude.startswith("@") or prelude.startswith(("@supports", "@layer"))


def _applies(media: str | None) -> bool:
    def holds(query: str) -> bool:
        fits = all(
            ((length(width) or 0) <= VIEWPORT) == (bound == "min")
            for bound, width in _WIDTH.findall(query)
        )
        return (fits and not _OTHER_MEDIA.search(query)) != query.lstrip().startswith("not ")

    return any(map(holds, (media or "").lower().split(",")))


def _specificity(selector: str) -> tuple[int, int, int]:
    names = len(re.findall(r"(?:^|[\s>+~])[a-z]", selector))
    return selector.count("#"), sum(map(selector.count, ".[:")), names


class _Matcher:
    """Leaves compound selectors to the parser, and follows combinators without backtracking."""

    def __init__(self, tree: LexborHTMLParser, tags: int) -> None:
        self._tree = tree
        self._tags = tags
        self._work = 0
        self._compounds: dict[str, Nodes] = {}

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > _MAX_WORK:
            raise refuse("too many style rules for its size")

    def select(self, selector: str) -> Nodes:
        nodes: Nodes = {}
        for position, (combinator, compound) in enumerate(_COMPOUND.findall(selector)):
            candidates = self._compound(compound)
            if not position or not candidates:
                nodes = candidates
            elif not combinator and len(nodes) <= _FEW < len(candidates):
                nodes = self._inside(nodes, compound)
            else:
                nodes = self._related(nodes, combinator, candidates)
            if not nodes:
                break
        return nodes

    def _compound(self, compound: str) -> Nodes:
        if compound not in self._compounds:
            self._compounds[compound] = self._search(self._tree, compound)
        return self._compounds[compound]

    def _inside(self, anchors: Nodes, compound: str) -> Nodes:
        return {
            key: node
            for anchor in anchors
            for key, node in self._search(anchors[anchor], compound).items()
            if key != anchor
        }

    def _search(self, scope: LexborHTMLParser | LexborNode, compound: str) -> Nodes:
        visits = self._tags * (1 + len(compound) // 50)
        self.spend(visits * (1 + self._tags // 50) if _COSTLY.search(compound) else visits)
        try:
            found = scope.css(compound)
        except SelectolaxError:  # A browser skips a selector that it does not know, too.
            return {}
        self.spend((1 + len(found)) * _STEP)
        return {node.mem_id: node for node in found}

    def _related(self, anchors: Nodes, combinator: str, candidates: Nodes) -> Nodes:
        step = _previous_element if combinator in ("+", "~") else _parent
        reaches = dict.fromkeys(anchors, True)

        def is_related(node: LexborNode) -> bool:
            path = []
            other = step(node)
            while combinator in ("", "~") and other is not None and other.mem_id not in reaches:
                path.append(other.mem_id)
                other = step(other)
            verdict = other is not None and reaches.get(other.mem_id, False)
            reaches.update(dict.fromkeys(path, verdict))
            self.spend((1 + len(path)) * _STEP)
            return verdict

        return {key: node for key, node in candidates.items() if is_related(node)}


def _parent(node: LexborNode) -> LexborNode | None:
    return node.parent


def _previous_element(node: LexborNode) -> LexborNode | None:
    other = node.prev
    while other is not None and not other.is_element_node:
        other = other.prev
    return other
