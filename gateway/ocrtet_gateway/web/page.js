// One page: its picture with a box for each line, beside its text.

function shape(name, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  return node;
}

function element(name, properties) {
  return Object.assign(document.createElement(name), properties);
}

function link(box, span) {
  const mark = (on) => [box, span].forEach((node) => node.classList.toggle("linked", on));
  for (const node of [box, span]) {
    node.addEventListener("pointerenter", () => mark(true));
    node.addEventListener("pointerleave", () => mark(false));
  }
  span.addEventListener("focus", () => mark(true));
  span.addEventListener("blur", () => mark(false));
  box.addEventListener("click", () => span.focus());
}

// Tab stops once on each page; the arrow keys then move from line to line.
function walkWithArrows(event) {
  const side = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
  if (!event.target[side]) return;
  event.preventDefault();
  event.target[side].focus();
}

function runsFromRight(line) {
  return ["Arab", "Hebr"].includes(line.script);
}

export function pageView(page, preview) {
  const { width, height } = page;
  const label = `Page ${page.number}`;
  const picture = shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label });
  picture.append(shape("image", { href: preview, width, height, preserveAspectRatio: "none" }));
  const text = element("div", { className: "text", onkeydown: walkWithArrows });
  const fromRight = page.lines.filter(runsFromRight).length;
  if (2 * fromRight > page.lines.filter((line) => line.script !== "Zyyy").length) text.dir = "rtl";
  let place = 0;
  page.lines.forEach((line, index) => {
    // The page's own text says what stands between two lines: a space, a row or a paragraph.
    const found = page.text.indexOf(line.text, place);
    text.append(found < 0 ? "\n" : page.text.slice(place, found));
    if (found >= 0) place = found + line.text.length;
    const span = element("span", {
      textContent: line.text,
      title: `${Math.round(line.confidence * 100)}% sure`,
      dir: runsFromRight(line) ? "rtl" : "auto",
      tabIndex: index ? -1 : 0,
    });
    const box = shape("polygon", { points: line.box.join(" ") });
    link(box, span);
    text.append(span);
    picture.append(box);
  });
  const details = new Set(page.warnings.map((warning) => warning.detail));
  const warnings = [...details].map((detail) => element("p", { className: "warning", textContent: detail }));
  for (const { box } of page.warnings.filter((warning) => warning.box)) {
    picture.append(shape("polygon", { class: "doubt", points: box.join(" ") }));
  }
  if (!page.lines.length) text.append(element("em", { textContent: "No text was found." }));
  const view = element("section", { className: "page" });
  view.append(element("h2", { textContent: label }), picture, text, ...warnings.slice(0, 5));
  return view;
}
