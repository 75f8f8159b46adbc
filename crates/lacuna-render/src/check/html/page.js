// @ts-check

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const filters = /** @type {HTMLFormElement} */ (byId("filters"));

function applyFilters() {
  const chosen = new FormData(filters);
  const query = String(chosen.get("q")).trim().toLowerCase();
  const kind = chosen.get("kind");
  for (const item of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".finding, .suite"))) {
    const { severity, baselined } = item.dataset;
    const passes =
      severity === undefined ||
      (chosen.has(severity) &&
        (!kind || kind === item.dataset.kind) &&
        (baselined === undefined || chosen.has("baselined")));
    item.hidden = !(passes && (item.textContent ?? "").toLowerCase().includes(query));
  }
  byId("nothing").hidden = document.querySelector(".finding:not([hidden])") !== null;
}

/** Swaps in the daemon's newest page each time its findings change. */
async function follow() {
  const token = new URLSearchParams(location.search).get("token");
  const options = { headers: { Authorization: `Bearer ${token}` } };
  for (;;) {
    try {
      const since = byId("summary").dataset.revision;
      const reply = await fetch(`/v1/status?since=${since}&wait=30`, options);
      if (reply.status !== 304) {
        const page = await fetch(location.href);
        if (!page.ok) throw new Error((await page.json()).error);
        const next = new DOMParser().parseFromString(await page.text(), "text/html");
        const kind = /** @type {HTMLSelectElement} */ (byId("kinds")).value;
        for (const id of ["summary", "kinds", "content"]) byId(id).replaceWith(next.getElementById(id) ?? "");
        const kinds = /** @type {HTMLSelectElement} */ (byId("kinds"));
        kinds.selectedIndex = Math.max(0, [...kinds.options].findIndex((option) => option.value === kind));
        applyFilters();
      }
      byId("live").textContent = "";
    } catch (error) {
      byId("live").textContent = `Out of date: ${error instanceof Error ? error.message : error}`;
      await new Promise((resume) => setTimeout(resume, 2000));
    }
  }
}

filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
// A browser restores the form on reload.
applyFilters();
if (byId("summary").dataset.revision) void follow();
