"""Makes docs/tones.png from scikit-image's photos: python scripts/make_tones.py"""

from pathlib import Path

from PIL import Image, ImageOps
from skimage import data

import linework
from linework.jobs.sampler import contact_sheet

SIDE = 480  # drawn at the size that is shown, so that the screen is not resampled
COLUMNS = {
    "--tones grey": {"tones": "grey"},
    "--tones screen": {"tones": "screen", "lpi": 75, "dpi": 318},
    "--flats": {"flats": True},
}

if __name__ == "__main__":
    photos = [ImageOps.fit(Image.fromarray(each()), (SIDE, SIDE)) for each in (data.astronaut, data.coffee)]
    rows = [[photo, *(linework.extract(photo, **options) for options in COLUMNS.values())] for photo in photos]
    sheet = contact_sheet(rows, ["photo", *COLUMNS], SIDE)
    sheet.quantize(256).save(Path(__file__).parents[1] / "docs/tones.png", optimize=True)
