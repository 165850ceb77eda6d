"""Blurs each PNG of one folder into another, with Pillow and CuPy."""

import sys
from pathlib import Path

import cupy
import numpy
from cupyx.scipy.ndimage import gaussian_filter
from PIL import Image

for path in sorted(Path(sys.argv[1]).glob("*.png")):
    picture = cupy.asarray(numpy.asarray(Image.open(path)), cupy.float32)
    blurred = cupy.rint(gaussian_filter(picture, (2, 2, 0), mode="nearest")).astype(cupy.uint8)
    # Pillow's quickest level, as Kerndock also favours speed over size.
    Image.fromarray(blurred.get()).save(Path(sys.argv[2]) / path.name, compress_level=1)
