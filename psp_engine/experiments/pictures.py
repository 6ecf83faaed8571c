"""Read, draw and write the grey pictures of the image experiment."""

from collections.abc import Iterable
from io import BytesIO

import numpy as np
from PIL import Image, ImageOps

from psp_engine.arrays import Floats
from psp_engine.errors import RunError

FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP")
_MOST_PIXELS = 50_000_000
_LEAST_SIDE = 16


def read_picture(data: bytes, size: int) -> Floats:
    """Return grey levels from 0 to 1, upright, on white, and at most `size` pixels a side."""
    try:
        with Image.open(BytesIO(data), formats=FORMATS) as opened:
            if opened.width * opened.height > _MOST_PIXELS:
                raise Image.DecompressionBombError
            opened.draft(None, (size, size))
            picture = ImageOps.exif_transpose(opened)
            # Converting 16-bit grey would clip it to white.
            picture = (picture.point(lambda level: level / 257) if "I" in picture.mode else picture).convert(
                "LA"
            )
    except Image.DecompressionBombError:
        raise RunError(f"The picture has more than {_MOST_PIXELS // 10**6} million pixels.") from None
    except (OSError, ValueError, SyntaxError):
        raise RunError(f"That file is not a picture that PSP reads: {', '.join(FORMATS)}.") from None
    picture.thumbnail((size, size), Image.Resampling.LANCZOS)
    if min(picture.size) < _LEAST_SIDE:
        raise RunError(f"The picture is too small or too narrow: each side needs {_LEAST_SIDE} pixels.")
    grey, opacity = np.moveaxis(np.asarray(picture) / 255, -1, 0)
    return grey * opacity + 1 - opacity


def draw_school(size: int) -> Floats:
    """A synthetic picture with straight edges, which low ranks suit, and curves, which they do not."""
    y, x = (np.indices((size, size)) + 0.5) / size
    wall = (abs(x - 0.45) < 0.34) & (abs(y - 0.65) < 0.2)
    windows = (abs(x - 0.45) < 0.3) & (abs(y - 0.62) < 0.13) & ((x - 0.17) % 0.125 < 0.065)
    layers = [
        (np.hypot(x - 0.82, y - 0.17) < 0.1, 0.95),
        (y > 0.85, 0.3),
        (wall, 0.82),
        ((y <= 0.45) & (y > 0.22 + 0.6 * abs(x - 0.45)), 0.18),
        (np.hypot(x - 0.45, y - 0.36) < 0.05, 0.9),
        (windows & ((y - 0.5) % 0.14 < 0.09), 0.25),
        ((abs(x - 0.45) < 0.05) & (abs(y - 0.745) < 0.105), 0.1),
    ]
    picture = 0.45 + 0.3 * y
    for place, grey in layers:
        picture[place] = grey
    return picture


def to_png(pictures: Iterable[Floats]) -> bytes:
    """Put pictures of one height side by side."""
    target = BytesIO()
    Image.fromarray(np.rint(255 * np.hstack(list(pictures))).astype(np.uint8)).save(target, "PNG")
    return target.getvalue()
