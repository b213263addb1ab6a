// The results of one search, fetched a page at a time.

import { get, parameters } from "./api.js";

export const PAGE = 30; // With their thumbnails, about 1 MB.
const REMEMBERED = 10;

class Results {
  hits = [];
  /** The first page's answer, which has the plan, the facets and the counts. */
  summary = null;
  complete = false;
  #fetched = 0;
  #keys = new Set();
  #pending = null;

  constructor(search) {
    this.search = search;
    this.key = searchKey(search);
  }

  /** Fetches the next page. Callers that overlap share one request. */
  more() {
    this.#pending ??= this.#fetchPage().finally(() => (this.#pending = null));
    return this.#pending;
  }

  async #fetchPage() {
    const offset = this.#fetched;
    const page = await get("/search", { ...this.search, all: true, masks: "box", facets: !offset, offset, limit: PAGE });
    this.summary ??= page;
    this.#fetched += PAGE;
    this.complete = this.#fetched >= page.total;
    for (const hit of page.hits) {
      hit.key = this.search.by === "object" ? hit.objects[0]?.id : hit.photo_id;
      // Photos that are indexed meanwhile push earlier hits into later pages.
      if (!this.#keys.has(hit.key)) this.hits.push(hit);
      this.#keys.add(hit.key);
    }
  }
}

export const searchKey = (search) => String(parameters(search));

const recent = new Map();

/** Going Back finds the results as they were left, so that the scroll position means the same. */
export function resultsOf(search, { returning }) {
  const results = (returning && recent.get(searchKey(search))) || new Results(search);
  recent.delete(results.key);
  recent.set(results.key, results);
  if (recent.size > REMEMBERED) recent.delete(recent.keys().next().value);
  return results;
}

export const forgetResults = () => recent.clear();
