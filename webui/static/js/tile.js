// One hit in the grid.

import { objectUrl, thumbnailUrl } from "./api.js";
import { h } from "./dom.js";
import { icon, iconButton } from "./icons.js";
import { outlineOf, spotlight } from "./outline.js";
import { fileName, groupColour, percent } from "./wording.js";

const CUT_OUTS = 3;

/** The matching objects that have a shape of their own, which the whole photo has not. */
export const outlined = (hit) => hit.objects.filter((object) => !object.whole_photo);

export function describe(hit) {
  const things = hit.objects.map((object) => {
    const strongest = Object.entries(object.attributes).filter(([, probability]) => probability > 0.5);
    return [...strongest.slice(0, 2).map(([name]) => name), object.object_name].join(" ");
  });
  return [fileName(hit.photo), [...new Set(things)].join(", ")].filter(Boolean).join(": ");
}

export function aspectOf(hit, view) {
  const [, , width, height] = (view === "cutouts" && outlined(hit)[0]?.box) || [0, 0, hit.width, hit.height];
  const aspect = width / height || 1;
  return view === "cutouts" ? Math.sqrt(aspect) : aspect;
}

function picture(hit, view) {
  const objects = outlined(hit);
  if (view === "cutouts" && objects.length) {
    const cutOut = ({ id }, index) =>
      h("img.cut-out", { src: objectUrl(id, { cutout: true, webp: true, size: 400 }), alt: index ? "" : describe(hit) });
    return objects.slice(0, CUT_OUTS).map(cutOut);
  }
  const photo = h("img", { src: thumbnailUrl(hit.photo_id), alt: describe(hit), draggable: "false" });
  const shapes = () => objects.map((object) => ({ path: outlineOf(object), colour: groupColour(object.group) }));
  return [photo, !view && objects.length > 0 && spotlight(hit, shapes())];
}

/** Each term's score, for the best object of each thing in the query. */
function scores(hit) {
  const best = hit.objects.filter((object, index) => object.group !== hit.objects[index - 1]?.group);
  const terms = best.flatMap((object) =>
    Object.entries(object.terms).map(([label, score], index) =>
      h(
        "span.term",
        {},
        index === 0 && h("span.dot", { style: { background: groupColour(object.group) } }),
        `${label} `,
        h("b", {}, percent(score)),
      ),
    ),
  );
  return h("p.scores", { title: terms.map((term) => term.textContent).join(", ") }, terms);
}

/** `actions` is {address, open(event), select(event), mark(kind)}. Without `mark`, the hit cannot be marked. */
export function tile(hit, { view, captioned }, actions) {
  const canMark = actions.mark && hit.objects.length > 0;
  const onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase();
    if (key === "x") actions.select(event);
    else if (canMark && key === "y") actions.mark("like");
    else if (canMark && key === "n") actions.mark("unlike");
  };
  return h(
    "li.tile",
    { onkeydown },
    h(
      "div.frame",
      {},
      h("a.picture", { href: actions.address, onclick: actions.open, draggable: "false" }, picture(hit, view)),
      iconButton("check", "Select", { onclick: actions.select }, ".select"),
      canMark && iconButton("check", "Mark right", { onclick: () => actions.mark("like") }, ".mark.like"),
      canMark && iconButton("close", "Mark wrong", { onclick: () => actions.mark("unlike") }, ".mark.unlike"),
      hit.offline && h("span.offline", {}, icon("offline"), "Offline"),
    ),
    captioned && scores(hit),
  );
}

/** Shows whether the tile is selected and how it is marked. */
export function decorate(element, hit, { selected, state }) {
  element.classList.toggle("selected", selected);
  element.querySelector(".select").ariaPressed = selected;
  for (const kind of ["like", "unlike"]) {
    element.querySelector(`.${kind}`)?.setAttribute("aria-pressed", state[kind].includes(String(hit.objects[0].id)));
  }
}
