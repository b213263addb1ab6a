// The panel beside a photo: its objects, the chosen object's attributes, and the file's facts.

import { newSearch } from "./address.js";
import { objectUrl } from "./api.js";
import { correctionText } from "./corrections.js";
import { h } from "./dom.js";
import { button, icon, iconButton } from "./icons.js";
import { capitalised, dateTaken, groupColour, number, percent, swatchOf, typeName } from "./wording.js";

const LIKENESSES = ["color", "material", "pattern"];

export const objectName = (object) => (object.whole_photo ? "Whole photo" : capitalised(object.object_name));

/** [type, [{name, type, swatch, score}]] in the vocabulary's order of types, strongest first within each. */
export function attributesByType(object, vocabulary) {
  const scored = vocabulary.attributes
    .filter(({ name }) => Object.hasOwn(object.attributes, name))
    .map((attribute) => ({ ...attribute, score: object.attributes[attribute.name] }));
  const types = [...new Set(scored.map(({ type }) => type))];
  return types.map((type) => [type, scored.filter((one) => one.type === type).sort((a, b) => b.score - a.score)]);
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

function attributeTable(context) {
  const rows = attributesByType(context.object, context.vocabulary).map(([type, attributes]) => [
    h("dt", {}, typeName(type)),
    h("dd", {}, attributes.map((attribute) => attributeChip(attribute, context))),
  ]);
  return rows.length ? h("dl.attributes", {}, rows) : h("p.hint", {}, "No attribute stands out.");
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
  const known = LIKENESSES.filter((type) => vocabulary.attributes.some((attribute) => attribute.type === type));
  const same = (type) => button(null, typeName(type), { href: newSearch({ like: object.id, same: type }), "aria-label": `Same ${typeName(type).toLowerCase()}` });
  return [
    h(
      "div.actions",
      {},
      button("like", "More like this", { href: newSearch({ like: object.id }) }, ".primary"),
      !object.whole_photo && button("cutout", "Cut-out", { href: objectUrl(object.id, { cutout: true }), download: true, "aria-label": "Download cut-out" }),
    ),
    h("div.actions.same", {}, h("span.hint", {}, "Same"), known.map(same)),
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
    attributeTable(context),
    correcting ? correctionTools(context) : similarSearches(context),
  );
}

function attentionSection({ attention, actions }) {
  const choice = (label, index) =>
    h("button.facet", { type: "button", "aria-pressed": attention.shown === index, onclick: () => actions.showMap(index) }, label);
  const labels = attention.maps?.map((_, index) => (index ? `Attention ${index}` : "Localiser"));
  const reveal = button("eye", attention.loading ? "Running the model…" : "Show", { onclick: () => actions.showMap(0), "aria-label": "Show where the model looked" }, ".quiet");
  return h("section", {}, h("header", {}, h("h3", {}, "Where the model looked"), !labels && reveal), labels && h("div.facets", {}, labels.map(choice)));
}

function objectList({ photo, object: chosen, matches, actions }) {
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
      matches.has(object.id) && h("span.dot", { style: { background: groupColour(matches.get(object.id).group) } }),
      objectName(object),
    );
  return h("section", {}, h("h3", {}, "Objects in this photo"), h("div.facets", { role: "group", "aria-label": "Objects" }, photo.objects.map(choice)));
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
