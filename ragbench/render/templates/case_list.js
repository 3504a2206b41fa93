// The searchable list. Only the rows on show are in the document, and a case is drawn when it is opened.

const PAGE = 50;
const byId = (id) => document.getElementById(id);
const rows = JSON.parse(byId("case-data").textContent);
const hasOutcomes = rows.some((row) => row.outcome);

// A passage's text comes once, with the first case that shows it.
const sharedPieces = new Map();
for (const row of rows)
  for (const passage of row.contexts ?? []) if (passage.key && passage.pieces) sharedPieces.set(passage.key, passage.pieces);

function tagsOf(row) {
  const verdict = { true: "passed", false: "failed" }[row.passed];
  const faults = asList(row.faults).map((fault) => fault.check);
  return [verdict, row.outcome ?? (hasOutcomes && "no_outcome"), row.gold_fate, ...faults, row.errors && "grader_error"].filter(Boolean);
}

function searchText(row) {
  const answer = asList(row.answer).map(([piece]) => piece).join("");
  const gold = asList(row.gold).map(goldLabel);
  const reasons = Object.values({ ...row.reasons, ...row.errors });
  return [row.id, row.question, answer, row.reference, gold, row.slice, row.error, reasons].flat().join("\n").toLowerCase();
}

function caseRow(row, open) {
  const tone = OUTCOMES[row.outcome]?.[0] ?? { true: "good", false: "bad" }[row.passed] ?? "plain";
  const label = row.outcome ?? { true: "passed", false: "failed" }[row.passed] ?? "undecided";
  const failedOn = asList(row.failed_on).filter((name) => name !== "outcome");
  const summary = element("summary", "",
    element("span", "", badge(tone, spaced(label))),
    element("span", "question text", row.question || row.id,
      failedOn.map((name) => badge("bad", name)), row.errors && badge("warn", "grader error")),
    element("span", "id", row.question ? row.id : row.gold_rank && `gold at rank ${row.gold_rank}`));
  const details = element("details", "case", summary);
  details.addEventListener("toggle", () => {
    details.append(caseDetail(row, sharedPieces));
    for (const gold of details.querySelectorAll(".passage mark.gold:first-of-type")) gold.parentNode.scrollTop = gold.offsetTop - 80;
  }, { once: true });
  details.open = open;
  return details;
}

let matches = rows;

function showMore() {
  const from = byId("list").childElementCount;
  byId("list").append(...matches.slice(from, from + PAGE).map((row) => caseRow(row, matches.length === 1)));
  byId("more").hidden = from + PAGE >= matches.length;
}

function filter(id) {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const tag = byId("show").value, slice = byId("slice").value;
  matches = rows.filter((row) => id != null ? row.id === id :
    (!tag || tagsOf(row).includes(tag)) && (!slice || asList(row.slice).includes(slice)) &&
    words.every((word) => (row.searchText ??= searchText(row)).includes(word)));
  const isNamed = (row) => row.id === byId("search").value.trim();
  matches.sort((a, b) => isNamed(b) - isNamed(a));
  byId("matches").textContent = `${matches.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} listed cases`;
  byId("list").replaceChildren();
  showMore();
}

function fillMenu(menu, all, valuesOf, label) {
  const counts = new Map();
  for (const row of rows) for (const value of new Set(valuesOf(row))) counts.set(value, (counts.get(value) ?? 0) + 1);
  menu.append(new Option(all, ""));
  for (const value of [...counts.keys()].sort()) menu.append(new Option(`${label(value)} (${counts.get(value)})`, value));
  menu.hidden = !counts.size;
}

function followLink({ case: id, show = "", slice = "" }) {
  byId("search").value = id ?? "";
  for (const [menu, value] of [[byId("show"), show], [byId("slice"), slice]]) {
    menu.value = value;
    // No listed case is of this kind, and the list should say so.
    if (menu.value !== value) menu.append(new Option(`${value} (0)`, value, true, true));
  }
  filter(id);
}

fillMenu(byId("show"), "All cases", tagsOf, spaced);
fillMenu(byId("slice"), "All slices", (row) => asList(row.slice), String);
for (const id of ["search", "show", "slice"]) byId(id).addEventListener("input", () => filter());
for (const link of document.querySelectorAll('a[href="#cases"]')) link.addEventListener("click", () => followLink(link.dataset));
byId("more").addEventListener("click", showMore);
filter();
