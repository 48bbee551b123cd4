"""The kinds of HTML element, as the standard's parsing and rendering sections sort them."""


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


VOID = _names("area base br col embed frame hr img input link meta param source track wbr")
FORMATTING = _names("a b big code em font i nobr s small strike strong tt u")
HEADINGS = _names("h1 h2 h3 h4 h5 h6")
LISTS = _names("dir menu ol ul")
PREFORMATTED = _names("listing plaintext pre textarea xmp")
PARAGRAPHS = HEADINGS | _names("address blockquote dl figure hr p pre")
BLOCKS = (
    PARAGRAPHS
    | LISTS
    | PREFORMATTED
    | _names(
        "article aside caption center dd details dialog div dt fieldset figcaption footer form "
        "header legend li main nav option section summary table td th tr"
    )
)
# Worth keeping as markup.
MEANINGFUL = HEADINGS | _names(
    "a b blockquote br caption code dd del div dl dt em hr i ins li ol p pre s strong sub sup "
    "table td th tr u ul"
)
SHAPES = _names("circle defs ellipse g line path polygon polyline rect stop use")
# Never shown, and what they hold is no prose.
MACHINERY = _names("head script style title xml")
# Never shown, or what they hold is a fallback for what is shown instead.
UNSHOWN = _names(
    "annotation annotation-xml audio canvas datalist iframe meter mphantom noembed noframes "
    "object progress rp svg template video"
)
# The parser opens and closes these by itself, so they cannot pile up.
IMPLIED = _names("body colgroup head html option p tbody td tfoot th thead tr")
