"""Makes docs/photos.png from scikit-image's photos: python scripts/make_photos.py"""

from pathlib import Path

from PIL import Image, ImageOps
from skimage import data

import linework
from linework.jobs.sampler import contact_sheet

COLUMNS = {"ink": {}, "manga": {"style": "manga"}, "--subject-only --detail 0.2": {"subject_only": True, "detail": 0.2}}

if __name__ == "__main__":
    photos = [ImageOps.fit(Image.fromarray(each()), (600, 600)) for each in (data.astronaut, data.chelsea, data.coffee)]
    rows = [[photo, *(linework.extract(photo, **options) for options in COLUMNS.values())] for photo in photos]
    sheet = contact_sheet(rows, ["photo", *COLUMNS], 400)
    sheet.quantize(256).save(Path(__file__).parents[1] / "docs/photos.png", optimize=True)
