// Numbers, dates and colours as people read them.

import { h } from "./dom.js";

const MONTH = new Intl.DateTimeFormat(undefined, { month: "long", year: "numeric" });

export const number = (value) => value.toLocaleString("en");

export const counted = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

export const percent = (probability) => `${Math.round(100 * probability)}%`;

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const fileName = (path) => path.split(/[\\/]/).findLast(Boolean) ?? path;

export const dateTaken = (text) => new Date(text).toLocaleString(undefined, { dateStyle: "long", timeStyle: "short" });

export const monthTaken = (text) => MONTH.format(new Date(text));

export function timeLeft(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 50) return "under a minute left";
  return minutes < 60 ? `${minutes} min left` : `${Math.floor(minutes / 60)} h ${minutes % 60} min left`;
}

const RAINBOW = "conic-gradient(#e5484d, #ffc53d, #46a758, #3e63dd, #ab4aba, #e5484d)";

/** A dot of paint, if the word is a colour. */
export function swatchOf({ type, swatch }) {
  return (swatch || type === "color") && h("span.swatch", { style: { background: swatch || RAINBOW } });
}

export const typeName = (type) => capitalised(type.replace("color", "colour").replaceAll("_", " "));

/** The colour that stands for the query's first, second, ... object. */
export const groupColour = (group) => `var(--object-${(group ?? 0) % 5})`;

/** A stroke of that colour, since a dot would be taken for a swatch. */
export const groupMarker = (group) => h("span.marker", { style: { color: groupColour(group) } });
