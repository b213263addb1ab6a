// Choosing hits, and the bar that takes them away as a file.

import { apiUrl } from "./api.js";
import { h, redraw } from "./dom.js";
import { button, iconButton } from "./icons.js";
import { dropdown } from "./notices.js";
import { number } from "./wording.js";

const FORMATS = [
  ["zip", "Originals", "The files themselves, in a zip"],
  ["paths", "Paths", "One a line, as text"],
  ["csv", "CSV", "Objects and scores, for a spreadsheet"],
  ["coco", "COCO", "Boxes and masks, as a dataset"],
];

export class Selection {
  element = h("section.selection", { "aria-label": "Selection", hidden: true });
  active = false;
  #results = null;
  /** Whether every good match is selected, fetched or not. `#toggled` then holds the exceptions. */
  #all = false;
  #toggled = new Set();
  #anchor = 0;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
  }

  has(hit) {
    return (this.#all && hit.good) !== this.#toggled.has(hit);
  }

  reset(results = this.#results) {
    this.#results = results;
    this.#all = false;
    this.#toggled.clear();
    this.#anchor = 0;
    this.#show(false);
  }

  begin() {
    this.#show(true);
  }

  /** With `extend`, selects all from the hit that was last chosen to this one. */
  toggle(index, { extend }) {
    const { hits } = this.#results;
    const from = extend && this.active ? this.#anchor : index;
    const wanted = extend || !this.has(hits[index]);
    for (const hit of hits.slice(Math.min(from, index), Math.max(from, index) + 1)) {
      if (this.has(hit) !== wanted && !this.#toggled.delete(hit)) this.#toggled.add(hit);
    }
    this.#anchor = index;
    this.#show(true);
  }

  selectAll() {
    this.#all = true;
    this.#toggled.clear();
    this.#show(true);
  }

  #show(active) {
    this.active = active;
    this.element.hidden = !active;
    document.body.classList.toggle("selecting", active);
    if (active) redraw(this.element, this.#bar());
    this.#onChange();
  }

  #bar() {
    const { good } = this.#results.summary;
    const keys = (selected) => [...this.#toggled].filter((hit) => this.has(hit) === selected).map((hit) => hit.key);
    const [include, exclude] = [keys(true), keys(false)];
    const count = (this.#all ? good : 0) + include.length - exclude.length;
    const download = ([format, name, note]) => {
      const href = apiUrl("/export", { ...this.#results.search, format, matches: this.#all, include, exclude });
      return h("a.item", { href, download: true }, h("b", {}, name), h("small", {}, note));
    };
    return [
      iconButton("close", "Clear the selection", { onclick: () => this.reset() }),
      h("p", { role: "status" }, `${number(count)} selected`),
      good > 0 && button(null, `Select all ${number(good)}`, { onclick: () => this.selectAll() }, ".quiet"),
      dropdown(button("download", "Export", { disabled: !count }, ".primary"), () => FORMATS.map(download)),
    ];
  }
}
