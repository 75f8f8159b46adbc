// @ts-check
// Follows the daemon that served the page, piece by piece, and keeps the reader's place.

const WAIT_SECONDS = 5;
/** An answer that is this much overdue means that the daemon hangs. */
const PATIENCE_SECONDS = 5;

/** @typedef {{list: string, order: string, html: string}} Piece */

/** The pieces in view, each with where it is. The focused one comes first. */
function landmarks() {
  const seen = [document.activeElement];
  for (const column of all("main > section")) {
    const { left, width } = column.getBoundingClientRect();
    for (let y = 0; y < innerHeight; y += 40) seen.push(document.elementFromPoint(left + width / 2, y));
  }
  const pieces = new Set(seen.flatMap((it) => /** @type {HTMLElement | null} */ (it?.closest("main .piece")) ?? []));
  const placed = [...pieces].map((piece) => ({ piece, order: piece.dataset.order, box: piece.getBoundingClientRect() }));
  return placed.filter(({ box }) => box.bottom > 0 && box.top < innerHeight);
}

/** What is open in it stays open. @param {HTMLElement} element @param {string} html */
function refill(element, html) {
  const opened = new Set(all("details[open]", element).map((it) => it.dataset.name));
  element.innerHTML = html;
  for (const details of all("details", element)) {
    if (details.toggleAttribute("open", opened.has(details.dataset.name))) listRuns(details);
  }
}

/** @param {string} id @param {Piece} piece */
function place(id, { list, order, html }) {
  const element = document.getElementById(id) ?? Object.assign(document.createElement("div"), { id, className: "piece" });
  if (element.dataset.order !== order) {
    element.remove();
    element.dataset.order = order;
    const siblings = /** @type {HTMLCollectionOf<HTMLElement>} */ (byId(list).children);
    let [low, high] = [0, siblings.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((siblings[middle].dataset.order ?? "") < order) low = middle + 1;
      else high = middle;
    }
    byId(list).insertBefore(element, siblings.item(low));
  }
  refill(element, html);
}

/** @param {{full: boolean, pieces: [string, Piece | null][]}} delta */
function apply({ full, pieces }) {
  const [marks, focused] = [landmarks(), document.activeElement?.closest(".piece details")];
  const home = focused?.closest(".piece")?.id;
  const kept = new Set(pieces.map(([id]) => id));
  if (full) all(".piece").forEach((it) => kept.has(it.id) || it.remove());
  for (const [id, piece] of pieces) {
    if (piece) place(id, piece);
    else document.getElementById(id)?.remove();
  }
  choose(choices());
  // A piece that is filled again or moved loses its focus.
  if (home && focused instanceof HTMLElement && document.activeElement === document.body) {
    const same = all(`#${home} details`).find((it) => it.dataset.name === focused.dataset.name);
    same?.querySelector("summary")?.focus({ preventScroll: true });
  }
  const stayed = marks.filter(({ piece }) => piece.isConnected && !piece.hidden);
  const mark = stayed.find(({ piece, order }) => piece.dataset.order === order) ?? stayed[0];
  if (mark && scrollY > 0) scrollBy(0, mark.piece.getBoundingClientRect().top - mark.box.top);
}

async function follow() {
  const headers = { Authorization: `Bearer ${new URLSearchParams(location.search).get("token")}` };
  const { dataset } = document.body;
  for (let wait = WAIT_SECONDS; ; ) {
    try {
      const signal = AbortSignal.timeout((wait + PATIENCE_SECONDS) * 1000);
      const reply = await fetch(`/v1/page?since=${dataset.revision}&wait=${wait}`, { headers, signal });
      if (reply.status !== 304) {
        const answer = await reply.json();
        if (!reply.ok) throw new Error(answer.error);
        apply(answer);
        dataset.revision = answer.revision;
      }
      [byId("live").textContent, wait] = ["", WAIT_SECONDS];
    } catch (error) {
      const cause = error instanceof Error && error.name === "Error" ? error.message : "lacuna does not answer";
      [byId("live").textContent, wait] = [`Out of date: ${cause}.`, 0];
      await new Promise((resume) => setTimeout(resume, 2000));
    }
  }
}

if (document.body.dataset.revision) void follow();
