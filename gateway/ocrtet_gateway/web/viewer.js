// The picture of one page, with its boxes. Scrolling pans it, and so does dragging.

import { reveal, setChildren, shape } from "./dom.js";
import { PREVIEW_SIDE } from "./sheet.js";

const MOST_ZOOM = 8;
const LEAST_DRAWN = 5; // screen pixels; less is a click

export class Viewer {
  sheet = null;
  #zoom = null; // screen pixels per page pixel; null fits the width
  #isUpright = true;
  #boxes = new Map();
  #drawn = {}; // the `view`, and the `version` of the sheet, that the boxes show
  #svg;
  #image;
  #overlay; // holds the boxes, in the page's own coordinates

  // `onPoint(place, isClick)` is called for the box under the pointer, and `onDraw(sheet, box)` for a new box.
  constructor(pane, { onPoint, onEdit, onDraw, loadPicture, onError }) {
    Object.assign(this, { pane, onDraw, loadPicture, onError });
    const at = (action) => (event) => event.target.place && !this.isDrawing && action(event.target.place, event);
    pane.addEventListener("pointermove", at((place, { buttons }) => buttons || onPoint(place, false)));
    pane.addEventListener("click", at((place) => onPoint(place, true)));
    pane.addEventListener("dblclick", at(onEdit));
    new ResizeObserver(() => this.#resize()).observe(pane);
    this.#followPointers();
    this.#followDrawing();
    pane.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoomBy(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 100), event);
    }, { passive: false });
  }

  show(sheet, view) {
    const isSame = sheet === this.sheet;
    if (isSame && view === this.#drawn.view && sheet?.version === this.#drawn.version) return;
    [this.sheet, this.#drawn] = [sheet, { view, version: sheet?.version }];
    if (!isSame) {
      this.#draw();
      this.pane.scrollTo(0, 0);
    }
    this.#drawBoxes();
  }

  link(key, shouldReveal) {
    this.pane.querySelector(".linked")?.classList.remove("linked");
    const box = this.#boxes.get(key);
    box?.classList.add("linked");
    if (box && shouldReveal) reveal(this.pane, box);
  }

  set isUpright(value) {
    this.#isUpright = value;
    this.#draw();
    this.#drawBoxes();
  }

  get isDrawing() {
    return this.pane.classList.contains("drawing");
  }

  set isDrawing(value) {
    this.pane.classList.toggle("drawing", value);
  }

  zoomBy(factor, pointer) {
    if (this.#svg) this.zoomTo(this.#scale * factor, pointer);
  }

  // The place under the pointer, or else in the middle, stays where it is.
  zoomTo(zoom, pointer) {
    if (!this.#svg) return;
    const [outer, before] = [this.pane.getBoundingClientRect(), this.#svg.getBoundingClientRect()];
    const x = pointer?.clientX ?? outer.left + outer.width / 2;
    const y = pointer?.clientY ?? outer.top + Math.min(outer.height, before.height) / 2;
    const least = Math.min(this.pane.clientHeight / this.#size[1], this.pane.clientWidth / this.#size[0], 1) / 2;
    this.#zoom = zoom && Math.max(least, Math.min(MOST_ZOOM, zoom));
    this.#resize();
    const after = this.#svg.getBoundingClientRect();
    const growth = after.width / before.width;
    this.pane.scrollBy(after.left + (x - before.left) * growth - x, after.top + (y - before.top) * growth - y);
  }

  get #angle() {
    return this.#isUpright ? this.sheet.page.angle : 0;
  }

  get #size() {
    const [width, height] = [this.sheet.page.width, this.sheet.page.height * this.sheet.pixelAspect];
    return this.#angle % 180 ? [height, width] : [width, height];
  }

  get #scale() {
    return this.#zoom ?? Math.min(2, this.pane.clientWidth / this.#size[0]);
  }

  #draw() {
    this.#svg = null;
    this.#boxes.clear();
    if (!this.sheet?.preview) return this.pane.replaceChildren();
    const [{ width, height, number }, [across, down]] = [this.sheet.page, this.#size];
    const turned = shape("g", {
      transform: `translate(${across / 2} ${down / 2}) rotate(${-this.#angle}) scale(1 ${this.sheet.pixelAspect}) translate(${-width / 2} ${-height / 2})`,
    });
    this.#image = shape("image", { href: this.sheet.preview, width, height, preserveAspectRatio: "none" });
    turned.append(this.#image, (this.#overlay = shape("g", {})));
    this.#svg = shape("svg", { viewBox: `0 0 ${across} ${down}`, role: "img", "aria-label": `Page ${number}` });
    this.#svg.append(turned);
    this.pane.replaceChildren(this.#svg);
    this.#resize();
  }

  #drawBoxes() {
    if (!this.#svg) return;
    const [{ sheet }, old] = [this, this.#boxes];
    const shown = this.#drawn.view.items(sheet).filter(({ box, isAccepted }) => box && !isAccepted);
    const items = shown.toSorted((a, b) => (b.kind === "warning") - (a.kind === "warning")); // text lies on top
    this.#boxes = new Map(items.map(({ key, kind, box, doubts, isOfLine }) => {
      const polygon = old.get(key) ?? Object.assign(shape("polygon", { points: box.join(" ") }), { place: { sheet, key } });
      polygon.classList.toggle("to-check", doubts.length > 0);
      polygon.classList.toggle("warned", kind === "warning");
      polygon.classList.toggle("area", kind === "warning" && !isOfLine);
      return [key, polygon];
    }));
    setChildren(this.#overlay, [...this.#boxes.values()]);
  }

  #resize() {
    if (!this.#svg) return;
    const [across, down] = this.#size;
    this.#svg.setAttribute("width", Math.floor(across * this.#scale));
    this.#svg.setAttribute("height", Math.floor(down * this.#scale));
    this.#sharpen().catch(this.onError);
  }

  // The preview is used until it would be enlarged. Fetching the full picture sends the file again, so
  // that waits until the user has stayed on the page for a moment.
  async #sharpen() {
    const [sheet, image] = [this.sheet, this.#image];
    const shrunk = Math.min(1, PREVIEW_SIDE / Math.max(sheet.page.width, sheet.page.height));
    if (this.#scale * devicePixelRatio <= 1.2 * shrunk || (shrunk === 1 && this.#scale < 1)) return;
    if (!sheet.picture) await new Promise((resolve) => setTimeout(resolve, 300));
    if (image !== this.#image) return;
    sheet.picture ??= this.loadPicture(sheet).then(URL.createObjectURL);
    try {
      image.setAttribute("href", await sheet.picture);
    } catch (error) {
      sheet.picture = null;
      if (this.#zoom) throw error; // if the user has not zoomed, the preview is good enough
    }
  }

  #followDrawing() {
    const outline = shape("polygon", { class: "linked" });
    let start = null;
    this.pane.addEventListener("pointerdown", (event) => {
      if (!this.isDrawing || event.button || !this.#svg?.contains(event.target)) return;
      start = event;
      this.pane.setPointerCapture(event.pointerId);
    });
    this.pane.addEventListener("pointermove", (event) => {
      if (!start) return;
      outline.setAttribute("points", this.#boxBetween(start, event).join(" "));
      this.#overlay.append(outline);
    });
    this.pane.addEventListener("pointerup", (event) => {
      if (!start || !this.isDrawing) return;
      const side = Math.min(Math.abs(event.clientX - start.clientX), Math.abs(event.clientY - start.clientY));
      if (side >= LEAST_DRAWN) this.onDraw(this.sheet, this.#boxBetween(start, event));
    });
    this.pane.addEventListener("lostpointercapture", () => ((start = null), outline.remove()));
  }

  // The rectangle between two pointer events, in the page's pixels, clockwise from the text's own top left.
  #boxBetween(...events) {
    const [{ width, height, angle }, toPage] = [this.sheet.page, this.#overlay.getScreenCTM().inverse()];
    const points = events.map(({ clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(toPage));
    const ends = (axis, most) => points.map((point) => Math.round(Math.max(0, Math.min(most, point[axis])))).sort((a, b) => a - b);
    const [[left, right], [top, bottom]] = [ends("x", width), ends("y", height)];
    const corners = [[left, top], [right, top], [right, bottom], [left, bottom]];
    return corners.map((_, index) => corners[(index + angle / 90) % 4]);
  }

  // A mouse drags the picture, and two fingers zoom it. One finger scrolls by itself.
  #followPointers() {
    let spread = null;
    this.pane.addEventListener("pointermove", (event) => {
      if (event.pointerType === "mouse" && event.buttons === 1 && event.target !== this.pane && !this.isDrawing) {
        this.pane.scrollBy(-event.movementX, -event.movementY);
      }
    });
    this.pane.addEventListener("touchstart", () => (spread = null), { passive: true });
    this.pane.addEventListener("touchmove", ({ touches: [a, b] }) => {
      const now = b ? Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) : null;
      if (now && spread) this.zoomBy(now / spread, { clientX: (a.clientX + b.clientX) / 2, clientY: (a.clientY + b.clientY) / 2 });
      spread = now;
    }, { passive: true });
  }
}
