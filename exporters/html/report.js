"use strict";

function makeSortable(table) {
  const headings = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator(undefined, { numeric: true });
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const rows = [...table.tBodies[0].rows];
    const numeric = rows.some((row) => "value" in row.cells[column].dataset);
    const key = (row) => numeric ? Number(row.cells[column].dataset.value ?? -1) : row.cells[column].textContent;
    const sorted = heading.getAttribute("aria-sort");
    const descending = sorted ? sorted === "ascending" : numeric;
    const keyed = rows.map((row) => [key(row), row]);
    keyed.sort(([a], [b]) => (numeric ? a - b : collator.compare(a, b)) * (descending ? -1 : 1));
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    table.tBodies[0].append(...keyed.map(([, row]) => row));
  }));
}

function makeZoomable(frame) {
  const svg = frame.querySelector("svg");
  const box = svg.viewBox.baseVal;
  const whole = { x: box.x, y: box.y, width: box.width, height: box.height };
  const pointAt = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  const zoom = (factor, at = { x: box.x + box.width / 2, y: box.y + box.height / 2 }) => Object.assign(box, {
    x: at.x - (at.x - box.x) / factor,
    y: at.y - (at.y - box.y) / factor,
    width: box.width / factor,
    height: box.height / factor,
  });
  document.getElementById("zoom-in").addEventListener("click", () => zoom(1.5));
  document.getElementById("zoom-out").addEventListener("click", () => zoom(1 / 1.5));
  document.getElementById("zoom-fit").addEventListener("click", () => Object.assign(box, whole));
  frame.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? 1.2 : 1 / 1.2, pointAt(event));
  }, { passive: false });
  let held = null;
  frame.addEventListener("pointerdown", (event) => { held = pointAt(event); });
  window.addEventListener("pointerup", () => { held = null; });
  window.addEventListener("pointermove", (event) => {
    if (!held) return;
    const now = pointAt(event);
    Object.assign(box, { x: box.x + held.x - now.x, y: box.y + held.y - now.y });
  });

  // A long chain would fit only as a hairline, so the view opens on its top, at a size that can be read.
  const scale = Math.min(1.33, Math.max(0.8, frame.clientWidth / whole.width));
  frame.style.maxHeight = `${Math.max(240, whole.height * scale)}px`;
  const width = frame.clientWidth / scale;
  Object.assign(box, { x: Math.min(0, (whole.width - width) / 2), width, height: frame.clientHeight / scale });
}

document.querySelectorAll("table").forEach(makeSortable);
makeZoomable(document.getElementById("picture"));
