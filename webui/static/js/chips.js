// The query shown back as chips that edit it, and the facets that narrow it.

import { hasExamples, refined } from "./address.js";
import { apiUrl, objectUrl } from "./api.js";
import { h } from "./dom.js";
import { icon, iconButton } from "./icons.js";
import { groupMarker, number, swatchOf, typeName } from "./wording.js";

const EXAMPLES_SHOWN = 4;
const FACETS_SHOWN = 10;

const withQuery = (q) => refined({ q: q || null });

function chip(term) {
  const note = { text: "Not in the vocabulary: matched as free text", concept: "Your concept" }[term.kind];
  const flip = term.negated ? `Include ${term.label}` : `Exclude ${term.label}`;
  return [
    term.joiner && h("span.joiner", {}, term.joiner),
    h(
      `span.chip.${term.kind}${term.negated ? ".negated" : ""}`,
      { title: note },
      term.negated && h("span.not", {}, "not"),
      term.kind === "concept" ? icon("teach") : swatchOf(term),
      h("span.label", {}, term.label),
      term.flipped !== null && iconButton("not", flip, { href: withQuery(term.flipped) }, ".flip"),
      iconButton("close", `Remove ${term.label}`, { href: withQuery(term.removed) }),
    ),
  ];
}

function chipGroup({ index, label, joiner, chips }) {
  if (!chips.length) return null;
  const marker = index === null ? icon("filter") : groupMarker(index);
  return [
    joiner && index !== null && h("span.joiner", {}, joiner),
    h("div.group", { role: "group", "aria-label": label || "Filters" }, marker, chips.map(chip)),
  ];
}

function exampleChips(state) {
  const examples = (label, sources, cleared) =>
    sources.length > 0 &&
    h(
      "span.chip",
      {},
      h("span.label", {}, label),
      sources.slice(-EXAMPLES_SHOWN).map((src) => h("img", { src, alt: "" })),
      sources.length > EXAMPLES_SHOWN && h("span.label", {}, `+${sources.length - EXAMPLES_SHOWN}`),
      iconButton("close", `Remove “${label}”`, { href: refined(cleared) }),
    );
  const crop = (id) => objectUrl(id, { size: 64 });
  const likeness = state.same.length ? `same ${state.same.map(typeName).join(", ").toLowerCase()} as` : "like";
  const liked = [...state.picture.map((id) => apiUrl(`/pictures/${id}`)), ...state.like.map(crop)];
  return h(
    "div.group",
    { role: "group", "aria-label": "Examples" },
    icon("like"),
    examples(likeness, liked, { like: [], picture: [], same: [] }),
    examples("unlike", state.unlike.map(crop), { unlike: [] }),
  );
}

export function queryChips(state, groups) {
  return [groups.map(chipGroup), hasExamples(state) && exampleChips(state)];
}

export function facetLink(facet, href) {
  return h("a.facet", { href }, swatchOf(facet), `${facet.name} `, h("span.count", {}, number(facet.count)));
}

export function facetRows(groups) {
  const coloursFirst = (facets) => facets.toSorted((one, other) => !one.swatch - !other.swatch);
  const row = ({ index, label, facets }) =>
    h(
      "div.facets",
      { role: "group", "aria-label": `Narrow ${label}` },
      h("span.subject", {}, groupMarker(index), label),
      coloursFirst(facets).slice(0, FACETS_SHOWN).map((facet) => facetLink(facet, withQuery(facet.query))),
    );
  const rows = groups.filter((group) => group.facets.length).map(row);
  return rows.length > 0 && h("div.refinements", {}, rows);
}
