// Small helpers for the page's elements. Text is always inserted as text, never as HTML.

export const $ = (id) => document.getElementById(id);

export function element(name, properties = {}, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  node.append(...children);
  return node;
}

export function shape(name, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  return node;
}

// Unlike replaceChildren, this leaves alone the children that stay, and so keeps the focus.
export function setChildren(parent, children) {
  const [wanted, focused] = [new Set(children), document.activeElement];
  for (const child of [...parent.childNodes]) if (!wanted.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  return parent;
}

// Scroll a pane, and nothing around it, so that the node is in view.
export function reveal(pane, node) {
  const [outer, inner] = [pane.getBoundingClientRect(), node.getBoundingClientRect()];
  const shift = (start, size, room) => {
    if (size > room) return start < 0 && start + size > room ? 0 : start;
    return start >= 0 && start + size <= room ? 0 : start - (room - size) / 2;
  };
  pane.scrollBy(
    shift(inner.left - outer.left, inner.width, pane.clientWidth),
    shift(inner.top - outer.top, inner.height, pane.clientHeight),
  );
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
