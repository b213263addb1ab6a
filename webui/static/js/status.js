// The state of the library and of indexing, asked for often while it changes and seldom otherwise.

import { get } from "./api.js";

const BUSY_MILLISECONDS = 1000;
const IDLE_MILLISECONDS = 10_000;

class Status extends EventTarget {
  now = null;
  #timer;

  get isIndexing() {
    return this.now?.indexing.state === "running";
  }

  watch(listener) {
    this.addEventListener("change", listener);
    if (this.now) listener();
  }

  async refresh() {
    // A server that does not answer is reported by whatever the user tries next.
    const latest = document.hidden && this.now ? this.now : await get("/status").catch(() => this.now);
    if (JSON.stringify(latest) !== JSON.stringify(this.now)) {
      this.now = latest;
      this.dispatchEvent(new Event("change"));
    }
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.refresh(), this.isIndexing ? BUSY_MILLISECONDS : IDLE_MILLISECONDS);
  }
}

export const status = new Status();
