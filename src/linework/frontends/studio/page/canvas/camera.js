// Where the sheet lies on the canvas. All is in the screen's own pixels, so a zoom of 1 is a true 100%.

const MOST_ZOOM = 16;
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export class Camera {
  x = 0;
  y = 0;
  zoom = 1;
  isFitted = true;
  sheet = { width: 1, height: 1 };

  constructor(canvas) {
    this.canvas = canvas;
  }

  get centre() {
    return [this.canvas.width / 2, this.canvas.height / 2];
  }

  get fittingZoom() {
    const { width, height } = this.canvas;
    const room = Math.min(width, height) * 0.06;
    return Math.min((width - room) / this.sheet.width, (height - room) / this.sheet.height, MOST_ZOOM / 2);
  }

  fit() {
    this.zoom = this.fittingZoom;
    this.x = this.centre[0] - (this.sheet.width * this.zoom) / 2;
    this.y = this.centre[1] - (this.sheet.height * this.zoom) / 2;
    this.isFitted = true;
  }

  // Some of the sheet always stays in view.
  pan(across, down) {
    const kept = Math.min(...this.centre) / 2;
    this.x = clamp(this.x + across, kept - this.sheet.width * this.zoom, this.canvas.width - kept);
    this.y = clamp(this.y + down, kept - this.sheet.height * this.zoom, this.canvas.height - kept);
    this.isFitted = false;
  }

  zoomTo(zoom, [x, y] = this.centre) {
    const ratio = clamp(zoom, Math.min(1, this.fittingZoom / 2), MOST_ZOOM) / this.zoom;
    this.zoom = zoom === 1 ? 1 : this.zoom * ratio;
    this.pan((this.x - x) * (ratio - 1), (this.y - y) * (ratio - 1));
  }

  // A box on the sheet, as a box of whole pixels on the canvas.
  place({ x = 0, y = 0, width, height }) {
    const [left, top] = [Math.round(this.x + x * this.zoom), Math.round(this.y + y * this.zoom)];
    return { x: left, y: top, width: Math.round(width * this.zoom), height: Math.round(height * this.zoom) };
  }
}
