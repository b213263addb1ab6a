// The panel beside a photo: its objects, the chosen object's attributes, and the file's facts.

import { newSearch } from "./address.js";
import { objectUrl } from "./api.js";
import { correctionText } from "./corrections.js";
import { h } from "./dom.js";
import { button, icon, iconButton } from "./icons.js";
import { capitalised, dateTaken, groupColour, groupMarker, number, percent, swatchOf, typeName } from "./wording.js";

const LIKENESSES = ["color", "material", "pattern"];
const TYPES_AT_FIRST = 6;
const OF_A_TYPE_AT_FIRST = 2;
const OBJECTS_AT_FIRST = 12;

export const objectName = (object) => (object.whole_photo ? "Whole photo" : capitalised(object.object_name));

/** [type, [{name, type, swatch, score}]] with the most telling types first, and the strongest first within each. */
export function attributesByType(object, vocabulary) {
  const scored = vocabulary.attributes
    .filter(({ name }) => Object.hasOwn(object.attributes, name))
    .map((attribute) => ({ ...attribute, score: object.attributes[attribute.name] }));
  const byType = Map.groupBy(scored.sort((one, other) => other.score - one.score), ({ type }) => type);
  return [...new Set([...LIKENESSES, ...byType.keys()])].filter((type) => byType.has(type)).map((type) => [type, byType.get(type)]);
}

function attributeChip(attribute, { object, correcting, corrections }) {
  const { name, score } = attribute;
  const content = [swatchOf(attribute), `${name} `, h("span.count", {}, percent(score))];
  const q = object.whole_photo ? name : `${name} ${object.object_name}`;
  if (!correcting) return h("a.facet", { href: newSearch({ q }), title: `Search for ${q}` }, content);
  return h(
    "span.facet",
    {},
    content,
    iconButton("check", `It is ${name}`, { onclick: () => corrections.setAttribute(name, true) }),
    iconButton("close", `It is not ${name}`, { onclick: () => corrections.setAttribute(name, false) }),
  );
}

function expander(list, count, { expanded, actions }) {
  const toggle = { onclick: () => actions.toggleExpanded(list), "aria-expanded": expanded.has(list), "data-name": list };
  return button(null, expanded.has(list) ? `Fewer ${list}` : `All ${count} ${list}`, toggle, ".quiet.more");
}

function attributeTable(context) {
  const { object, vocabulary, expanded } = context;
  const all = attributesByType(object, vocabulary);
  const few = all.slice(0, TYPES_AT_FIRST).map(([type, attributes]) => [type, attributes.slice(0, OF_A_TYPE_AT_FIRST)]);
  const count = (types) => types.flatMap(([, attributes]) => attributes).length;
  const row = ([type, attributes]) => [h("dt", {}, typeName(type)), h("dd", {}, attributes.map((attribute) => attributeChip(attribute, context)))];
  if (!all.length) return h("p.hint", {}, "No attribute stands out.");
  return [
    h("dl.attributes", {}, (expanded.has("attributes") ? all : few).map(row)),
    count(few) < count(all) && expander("attributes", count(all), context),
  ];
}

function correctionTools({ object, corrections }) {
  return h(
    "div.actions",
    {},
    button("plus", "Attribute", { onclick: corrections.addAttribute, "aria-label": "Add an attribute" }),
    !object.whole_photo && button("edit", "Rename", { onclick: corrections.rename }),
    !object.whole_photo && button("trash", "Not an object", { onclick: corrections.reject }),
  );
}

function similarSearches({ object, vocabulary }) {
  // Only where it has one to compare by. A person has no colour.
  const known = attributesByType(object, vocabulary).flatMap(([type]) => (LIKENESSES.includes(type) ? type : []));
  const same = (type) => button(null, typeName(type), { href: newSearch({ like: object.id, same: type }), "aria-label": `Same ${typeName(type).toLowerCase()}` });
  return [
    h(
      "div.actions",
      {},
      button("like", "More like this", { href: newSearch({ like: object.id }) }, ".primary"),
      !object.whole_photo && button("cutout", "Cut-out", { href: objectUrl(object.id, { cutout: true }), download: true, "aria-label": "Download cut-out" }),
    ),
    known.length > 0 && h("div.actions.same", {}, h("span.hint", {}, "Same"), known.map(same)),
  ];
}

function objectSection(context) {
  const { object, match, correcting, actions } = context;
  const term = ([label, score]) => h("li", {}, h("span", {}, label), h("progress", { value: score, "aria-label": label }), h("b", {}, percent(score)));
  return h(
    "section",
    {},
    h(
      "header",
      {},
      h("h2", {}, objectName(object)),
      button(correcting ? "check" : "edit", correcting ? "Done" : "Correct", { onclick: actions.toggleCorrecting, "data-name": "correct" }, ".quiet"),
    ),
    match && h("ul.terms", { "aria-label": "How it matches", style: { "--colour": groupColour(match.group) } }, Object.entries(match.terms).map(term)),
    correcting ? correctionTools(context) : similarSearches(context),
    attributeTable(context),
  );
}

function attentionSection({ attention, actions }) {
  const choice = (label, index) =>
    h("button.facet", { type: "button", "aria-pressed": attention.shown === index, onclick: () => actions.showMap(index) }, label);
  const labels = attention.maps?.map((_, index) => (index ? `Attention ${index}` : "Localiser"));
  const reveal = button("eye", attention.loading ? "Running the model…" : "Show", { onclick: () => actions.showMap(0), "aria-label": "Show where the model looked" }, ".quiet");
  return h("section", {}, h("header", {}, h("h3", {}, "Where the model looked"), !labels && reveal), labels && h("div.facets", {}, labels.map(choice)));
}

/** The whole photo, the surest objects, and any that matched. The others would mostly be in the way. */
export function listedObjects({ photo, object: chosen, matches, expanded }) {
  const [whole, ...others] = photo.objects;
  const isListed = (object, rank) => rank < OBJECTS_AT_FIRST || expanded.has("objects") || object === chosen || matches.has(object.id);
  return [whole, ...others.sort((one, other) => other.score - one.score).filter(isListed)];
}

function objectList(context) {
  const { photo, object: chosen, matches, actions } = context;
  const choice = (object) =>
    h(
      "button.facet",
      {
        type: "button",
        "data-name": `object ${object.id}`,
        "aria-pressed": object === chosen,
        onclick: () => actions.choose(object),
        onpointerenter: () => actions.point(object),
        onpointerleave: () => actions.point(null),
      },
      matches.has(object.id) && groupMarker(matches.get(object.id).group),
      objectName(object),
    );
  return h(
    "section",
    {},
    h("h3", {}, "Objects in this photo"),
    h("div.facets", { role: "group", "aria-label": "Objects" }, listedObjects(context).map(choice)),
    photo.objects.length - 1 > OBJECTS_AT_FIRST && expander("objects", photo.objects.length - 1, context),
  );
}

function correctionList({ photo, corrections }) {
  const item = (correction) => {
    const text = correctionText(correction);
    return h("li", {}, h("span", {}, text), iconButton("undo", `Undo: ${text}`, { onclick: () => corrections.undo(correction) }));
  };
  return photo.corrections.length > 0 && h("section", {}, h("h3", {}, "Your corrections"), h("ul.corrections", {}, photo.corrections.map(item)));
}

function fileSection({ photo }) {
  const fact = (label, ...content) => [h("dt", {}, label), h("dd", {}, content)];
  const tag = ({ name, query }) => h("a.facet", { href: newSearch({ q: query }) }, name);
  return h(
    "section",
    {},
    h("h3", {}, "File"),
    photo.offline && h("p.hint", {}, icon("offline"), " Its folder is offline, so this is the stored thumbnail."),
    h(
      "dl.facts",
      {},
      fact("Path", photo.photo),
      fact("Size", `${number(photo.width)} × ${number(photo.height)}`),
      photo.taken && fact("Taken", dateTaken(photo.taken)),
      photo.tags.length > 0 && fact("Tags", photo.tags.map(tag)),
    ),
  );
}

export function inspector(context) {
  const { photo } = context;
  return [objectSection(context), !photo.offline && attentionSection(context), objectList(context), correctionList(context), fileSection(context)];
}
