// Turns masks into smooth outlines. A mask is COCO RLE of a small bitmap that is stretched over its box.

import { svg } from "./dom.js";

const SPECK = 14; // A loop of fewer edges is noise, unless there is no other.
const SMOOTHING_PASSES = 6;

/** The bitmap, column by column. */
function decode({ size: [rows, columns], counts }) {
  const runs = [];
  for (let at = 0; at < counts.length; ) {
    let run = 0;
    let shift = 0;
    let chunk;
    do {
      chunk = counts.charCodeAt(at++) - 48;
      run |= (chunk & 31) << shift;
      shift += 5;
    } while (chunk & 32);
    if (chunk & 16) run |= -1 << shift;
    runs.push(runs.length > 2 ? run + runs.at(-2) : run);
  }
  const bits = new Uint8Array(rows * columns);
  let start = 0;
  runs.forEach((run, index) => bits.fill(index % 2, start, (start += run)));
  return bits;
}

/** Walks round each island and hole along the pixels' edges, with the object on the right. */
function trace(bits, rows, columns) {
  const inside = (x, y) => x >= 0 && y >= 0 && x < columns && y < rows && bits[Math.floor(x) * rows + Math.floor(y)];
  const walked = new Uint8Array(bits.length);
  const loops = [];
  for (let start = 0; start < bits.length; start++) {
    let [x, y, dx, dy] = [Math.floor(start / rows), start % rows, 1, 0];
    if (!bits[start] || walked[start] || inside(x, y - 1)) continue;
    const loop = [];
    while (dx !== 1 || !walked[x * rows + y]) {
      if (dx === 1) walked[x * rows + y] = 1;
      loop.push([(x += dx), (y += dy)]);
      if (!inside(x + (dx - dy) / 2, y + (dy + dx) / 2)) [dx, dy] = [-dy, dx];
      else if (inside(x + (dx + dy) / 2, y + (dy - dx) / 2)) [dx, dy] = [dy, -dx];
    }
    loops.push(loop);
  }
  const large = loops.filter((loop) => loop.length >= SPECK);
  return large.length ? large : loops;
}

function smoothed(loop, passes) {
  if (passes === 0) return loop;
  const blend = (point, index) =>
    point.map((value, axis) => (loop.at(index - 1)[axis] + value + loop[(index + 1) % loop.length][axis]) / 3);
  return smoothed(loop.map(blend), passes - 1);
}

/** An SVG path in the photo's pixels. An object with no mask gets its box. */
export function outlineOf({ box: [left, top, width, height], mask }) {
  if (!mask) return `M${left} ${top}h${width}v${height}h${-width}z`;
  const [rows, columns] = mask.size;
  const passes = Math.min(SMOOTHING_PASSES, Math.floor(Math.min(rows, columns) / 8));
  const place = ([x, y]) => `${(left + (x * width) / columns).toFixed(1)} ${(top + (y * height) / rows).toFixed(1)}`;
  return trace(decode(mask), rows, columns)
    .map((loop) => `M${smoothed(loop, passes).map(place).join("L")}z`)
    .join("");
}

let spotlights = 0;

/** A layer to lay over a photo: each of `shapes`, a {path, colour, faint}, is outlined and the rest is dimmed. */
export function spotlight({ width, height }, shapes) {
  const id = `spotlight-${spotlights++}`;
  const holes = shapes.map(({ path }) => svg("path", { d: path }));
  return svg(
    "svg",
    { class: "spotlight", viewBox: `0 0 ${width} ${height}`, "aria-hidden": true },
    svg("mask", { id }, svg("rect", { width, height, fill: "white" }), holes),
    shapes.length > 0 && svg("rect", { class: "dim", width, height, mask: `url(#${id})` }),
    shapes.map(({ path, colour, faint }) => svg("path", { class: `outline${faint ? " faint" : ""}`, d: path, style: { stroke: colour } })),
  );
}
