// Fetches a picture as the canvas needs it: the whole at a small size, and the part in view at the screen's.

const WHOLE = { left: 0, top: 0, right: 1, bottom: 1 };

export async function loadImage(url) {
  const image = Object.assign(new Image(), { src: url });
  await image.decode();
  return image;
}

// The part of a box that is on the canvas, as shares of it, widened to whole pixels of a picture of this size.
function visiblePart(box, canvas, [across, down]) {
  const share = (at, length, pixels, round) => Math.min(Math.max(round((at / length) * pixels) / pixels, 0), 1);
  return {
    left: share(-box.x, box.width, across, Math.floor),
    top: share(-box.y, box.height, down, Math.floor),
    right: share(canvas.width - box.x, box.width, across, Math.ceil),
    bottom: share(canvas.height - box.y, box.height, down, Math.ceil),
  };
}

function within(box, { left, top, right, bottom }) {
  return [box.x + left * box.width, box.y + top * box.height, (right - left) * box.width, (bottom - top) * box.height];
}

export class Layer {
  // `size` is the picture's own width and height.
  constructor(url, size, isVector = false) {
    Object.assign(this, { url, size, isVector });
  }

  // Brings the layer up to date for a box on the canvas.
  async load(box, canvas) {
    const part = visiblePart(box, canvas, this.size);
    const key = JSON.stringify([part, box.width]);
    if (key === this.key) return;
    const isWhole = part.right - part.left === 1 && part.bottom - part.top === 1;
    const small = Math.min(1, 1024 / Math.max(box.width, box.height));
    const backdrop = this.whole ?? (isWhole ? null : this.#fetch(WHOLE, { width: box.width * small, height: box.height * small }));
    const [image, whole] = await Promise.all([this.#fetch(part, box), backdrop]);
    Object.assign(this, { key, part, image, whole: isWhole ? image : whole });
  }

  async #fetch(part, box) {
    const [left, top, width, height] = within({ ...box, x: 0, y: 0 }, part).map(Math.round);
    if (!this.isVector) return loadImage(`${this.url}?${new URLSearchParams({ ...part, side: Math.max(width, height, 1) })}`);
    const bitmap = new OffscreenCanvas(Math.max(width, 1), Math.max(height, 1));
    bitmap.getContext("2d").drawImage(await (this.svg ??= loadImage(this.url)), -left, -top, box.width, box.height);
    return bitmap;
  }

  // `clear` paints the ground under a box, which a transparent layer needs so as not to be drawn twice.
  paint(context, box, clear) {
    for (const [image, part] of new Map([[this.whole, WHOLE], [this.image, this.part]])) {
      const place = within(box, part).map(Math.round);
      clear?.(...place);
      // A drawing's own pixels are shown as squares when they are enlarged.
      const isFullSize = Math.abs(image.width - (part.right - part.left) * this.size[0]) < 1;
      context.imageSmoothingEnabled = !(isFullSize && place[2] >= 3 * image.width);
      context.imageSmoothingQuality = "high";
      context.drawImage(image, ...place);
    }
  }
}
