// The dialog for folder, dates and order. Filters are words at the end of the query, so they come back as chips.

import { currentState, go, isSearch, refined } from "./address.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { ask, field, reporting } from "./notices.js";
import { fileName, number } from "./wording.js";

const LAST_FILTER = /(?<=^|\s)(?<!\b(?:or|not|no|without)\s+)(?:(folder):(?:"(?:[^"]|"")*"|[^\s()"]+)|(after|before):\d{4}(?:-\d\d){0,2})\s*$/;
const INDENT = "\u2003";

/** Splits off the filters that the dialog shows, so that applying it again replaces them. */
function splitFilters(words, found = {}) {
  const match = LAST_FILTER.exec(words);
  const name = match?.[1] ?? match?.[2];
  if (!name || name in found) return { words: words.trim(), ...found };
  return splitFilters(words.slice(0, match.index), { ...found, [name]: match[0].trim() });
}

function choices(label, name, options, chosen) {
  const option = ([value, text]) => h("option", { value, selected: value === chosen }, text);
  return h("label.field", {}, h("span", {}, label), h("select", { name }, options.map(option)));
}

function folderChoices(folders, chosen) {
  const text = ({ path, depth, photos }) => `${INDENT.repeat(depth)}${fileName(path)} (${number(photos)})`;
  const typed = chosen && !folders.some(({ query }) => query === chosen) ? [[chosen, chosen]] : [];
  return choices("Folder", "folder", [["", "Any folder"], ...typed, ...folders.map((folder) => [folder.query, text(folder)])], chosen);
}

/** A year or a month stands for its first day. */
function dateField(label, name, filter) {
  const value = filter && `${filter.split(":")[1]}-01-01`.slice(0, 10);
  return field(label, { type: "date", name, value, max: "9999-12-31" });
}

export const askForFilters = reporting(async () => {
  const state = currentState();
  const present = splitFilters(state.q ?? "");
  const { folders } = await get("/folders");
  const orders = [["", isSearch(state) ? "Best match" : "Default"], ["newest", "Newest first"], ["oldest", "Oldest first"]];
  ask({
    title: "Filter and sort",
    confirm: "Apply",
    body: [
      folderChoices(folders, present.folder),
      h("div.pair", {}, dateField("Taken on or after", "after", present.after), dateField("Taken before", "before", present.before)),
      h(
        "div.pair",
        {},
        choices("Order", "sort", orders, state.sort),
        choices("One result for", "by", [["", "Each photo"], ["object", "Each object"]], state.by),
      ),
    ],
    submit({ folder, after, before, sort, by }) {
      const words = [present.words, folder, after && `after:${after}`, before && `before:${before}`];
      go(refined({ q: words.filter(Boolean).join(" ") || null, sort: sort || null, by: by || null }));
    },
  });
});
