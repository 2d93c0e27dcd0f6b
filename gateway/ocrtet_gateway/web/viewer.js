// The picture of one page, with its boxes. Scrolling pans it, and so does dragging.

import { reveal, shape } from "./dom.js";
import { needsCheck, PREVIEW_SIDE } from "./sheet.js";

const MOST_ZOOM = 8;

export class Viewer {
  sheet = null;
  #zoom = null; // screen pixels per page pixel; null fits the width
  #isUpright = true;
  #boxes = new Map();
  #svg;
  #image;

  // `onPoint(sheet, key, isClick)` is called for the box under the pointer. A key is a line's index, or a warning.
  constructor(pane, { onPoint, loadPicture, onError }) {
    Object.assign(this, { pane, onPoint, loadPicture, onError });
    new ResizeObserver(() => this.#resize()).observe(pane);
    this.#followPointers();
    pane.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoomBy(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 100), event);
    }, { passive: false });
  }

  show(sheet) {
    if (sheet === this.sheet) return;
    this.sheet = sheet;
    this.draw();
    this.pane.scrollTo(0, 0);
  }

  draw() {
    this.#boxes.clear();
    this.#svg = null;
    if (!this.sheet?.preview) return this.pane.replaceChildren();
    const { width, height, number, lines, warnings } = this.sheet.page;
    const [across, down] = this.#size;
    const turned = shape("g", {
      transform: `translate(${across / 2} ${down / 2}) rotate(${-this.#angle}) translate(${-width / 2} ${-height / 2})`,
    });
    this.#image = shape("image", { href: this.sheet.preview, width, height, preserveAspectRatio: "none" });
    turned.append(this.#image);
    lines.forEach((line, index) => turned.append(this.#box(index, line.box, line.words.some(needsCheck) ? "to-check" : "")));
    for (const warning of warnings) if (warning.box) turned.append(this.#box(warning, warning.box, "warned"));
    this.#svg = shape("svg", { viewBox: `0 0 ${across} ${down}`, role: "img", "aria-label": `Page ${number}` });
    this.#svg.append(turned);
    this.pane.replaceChildren(this.#svg);
    this.#resize();
  }

  link(key, shouldReveal) {
    this.pane.querySelector(".linked")?.classList.remove("linked");
    const box = this.#boxes.get(key);
    box?.classList.add("linked");
    if (box && shouldReveal) reveal(this.pane, box);
  }

  set isUpright(value) {
    this.#isUpright = value;
    this.draw();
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
    const { width, height } = this.sheet.page;
    return this.#angle % 180 ? [height, width] : [width, height];
  }

  get #scale() {
    return this.#zoom ?? Math.min(2, this.pane.clientWidth / this.#size[0]);
  }

  #box(key, corners, kind) {
    const [sheet, box] = [this.sheet, shape("polygon", { points: corners.join(" ") })];
    if (kind) box.classList.add(kind);
    box.addEventListener("pointerenter", (event) => event.buttons || this.onPoint(sheet, key, false));
    box.addEventListener("click", () => this.onPoint(sheet, key, true));
    this.#boxes.set(key, box);
    return box;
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

  // A mouse drags the picture, and two fingers zoom it. One finger scrolls by itself.
  #followPointers() {
    let spread = null;
    this.pane.addEventListener("pointermove", (event) => {
      if (event.pointerType === "mouse" && event.buttons === 1 && event.target !== this.pane) {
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
