"""A card's picture. One that is only linked is reported, and never fetched."""

from davenport_contacts.model import Photo
from davenport_dav.components import Component
from davenport_dav.lines import Line

# What a card says of its picture's type is often wrong, and clients refuse a mislabelled image.
_SIGNATURES = (
    (0, b"\xff\xd8\xff", "image/jpeg"),
    (0, b"\x89PNG\r\n\x1a\n", "image/png"),
    (0, b"GIF8", "image/gif"),
    (8, b"WEBP", "image/webp"),
)
_MAX_URL = 500


def read_photo(card: Component) -> tuple[Photo | None, bytes | None]:
    """What there is to say of the picture, and its bytes if the card holds them."""
    photos = [_read(line) for line in card.lines("PHOTO") if line.value.strip()]
    return max(photos, key=lambda photo: photo[1] is not None, default=(None, None))


def _read(line: Line) -> tuple[Photo, bytes | None]:
    if content := line.binary:
        types = (name for at, mark, name in _SIGNATURES if content.startswith(mark, at))
        return Photo("inline", next(types, ""), len(content)), content
    target = line.text.strip()
    if line.is_base64 or target[:5].lower() == "data:":
        return Photo("damaged"), None
    return Photo("linked", url=target[:_MAX_URL]), None
