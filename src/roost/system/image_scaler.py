"""A program that decodes an image, and writes a smaller copy if the image is more than models take.

    python -m roost.system.image_scaler SOURCE COPY

It prints `fits`, `scaled`, `damaged` or `too_many_pixels`. It runs in a process of its own, because decoding can take
hundreds of megabytes.
"""

import os
import sys

from PIL import Image, ImageOps

from roost.core.attached_files import MAX_PIXELS

# The strictest of the models' limits: 2,000 pixels in a request with many images, and 5 MB in base64.
LONGEST_SIDE = 2000
MAX_BYTES = 3_500_000
_QUALITIES = (92, 75, 50)


def scale(source: str, copy: str) -> str:
    Image.MAX_IMAGE_PIXELS = None  # it is checked here
    try:
        image = Image.open(source, formats=("PNG", "JPEG", "GIF", "WEBP"))
        if image.width * image.height > MAX_PIXELS:
            return "too_many_pixels"
        image.load()
    except (OSError, SyntaxError, ValueError):
        return "damaged"
    if max(image.size) <= LONGEST_SIDE and os.path.getsize(source) <= MAX_BYTES:
        return "fits"
    small = ImageOps.exif_transpose(image).convert("RGBA")
    small.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS)
    opaque = Image.alpha_composite(Image.new("RGBA", small.size, "white"), small).convert("RGB")
    for quality in _QUALITIES:
        opaque.save(copy, "JPEG", quality=quality, subsampling=0)  # subsampling would blur coloured text
        if os.path.getsize(copy) <= MAX_BYTES:
            break
    return "scaled"


if __name__ == "__main__":
    os.umask(0o077)
    print(scale(*sys.argv[1:]))
