// Putting an object's name or attributes right.

import { remove, send } from "./api.js";
import { h } from "./dom.js";
import { ask, field, reporting, toast } from "./notices.js";
import { capitalised } from "./wording.js";

export function correctionText({ kind, object_name, word }) {
  const subject = capitalised(object_name);
  if (kind === "reject") return `${subject}: not an object`;
  if (kind === "rename") return `${subject}: renamed to ${word}`;
  return `${subject}: ${kind === "lacks" ? "not " : ""}${word}`;
}

function wordField(label, words) {
  const options = words.map((word) => h("option", { value: word.name }));
  return [field(label, { name: "word", list: "words", required: true }), h("datalist", { id: "words" }, options)];
}

/** What can be done to `object`. Each calls `onChange` once it is stored, and again if it is undone. */
export function correctionsOf(object, vocabulary, onChange) {
  const undo = reporting(async ({ id }) => {
    await remove(`/corrections/${id}`);
    await onChange();
  });
  const correct = async (correction) => {
    const made = await send("POST", "/corrections", { object_id: object.id, ...correction });
    await onChange();
    return made;
  };
  const confirm = (made) => toast(correctionText(made), { label: "Undo", run: () => undo(made) });
  const askForWord = async (kind, title, label, words) => {
    let made;
    const submit = async ({ word }) => (made = await correct({ kind, word }));
    if (await ask({ title, confirm: "Save", body: wordField(label, words), submit })) confirm(made);
  };
  return {
    undo,
    setAttribute: reporting(async (word, present) => confirm(await correct({ kind: present ? "has" : "lacks", word }))),
    addAttribute: () => askForWord("has", "Add an attribute", `This ${object.object_name} is`, vocabulary.attributes),
    rename: () => askForWord("rename", `Rename this ${object.object_name}`, "Name", vocabulary.nouns),
    reject: reporting(async () => confirm(await correct({ kind: "reject" }))),
  };
}
