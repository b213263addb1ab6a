// The top of the home page: what is in this library, as things to click.

import { newSearch } from "./address.js";
import { get, objectUrl } from "./api.js";
import { facetLink } from "./chips.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { capitalised, number, typeName } from "./wording.js";

function card({ name, count, query, example }) {
  return h(
    "a.card",
    { href: newSearch({ q: query }) },
    h("span.cover", {}, example && h("img", { src: objectUrl(example, { size: 320 }), alt: "", loading: "lazy" })),
    h("span.name", {}, `${capitalised(name)} `, h("span.count", {}, number(count))),
  );
}

function shelf(title, kind, items) {
  return items.length > 0 && h("section.shelf", {}, h("h2", {}, title), h(`div.${kind}`, {}, items));
}

export async function overview() {
  const [{ facets }, { searches }, { concepts }] = await Promise.all(["/overview", "/searches", "/concepts"].map((path) => get(path)));
  const ofType = (type) => facets.filter((facet) => facet.type === type);
  const attributeTypes = [...new Set(facets.map((facet) => facet.type))].filter((type) => type !== "object");
  const links = (type) => ofType(type).map((facet) => facetLink(facet, newSearch({ q: facet.query })));
  const yours = [
    ...searches.map(({ name, parameters }) => h("a.facet", { href: `/?${parameters}` }, icon("bookmark"), name)),
    ...concepts.map(({ name }) => h("a.facet", { href: newSearch({ q: name }) }, icon("teach"), name)),
  ];
  return [
    shelf("In your photos", "cards", ofType("object").map(card)),
    h(
      "div.shelves",
      {},
      attributeTypes.map((type) => shelf(`${typeName(type)}s`, "facets", links(type))),
      shelf("Saved", "facets", yours),
    ),
  ];
}
