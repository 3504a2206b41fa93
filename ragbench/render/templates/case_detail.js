// One case, opened. Users' text only ever becomes text nodes.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

const asList = (value) => [value ?? []].flat();
const spaced = (name) => name.replaceAll("_", " ");
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const asScore = (value) => (value == null ? "n/a" : Number.isInteger(value) ? `${value}` : value.toFixed(3));
const badge = (tone, label) => element("span", `badge ${tone}`, label);
const text = (value) => element("div", "text", value);
const bullets = (items) => items.length && element("ul", "", items.map((item) => element("li", "text", item)));
const table = (rows) =>
  rows.length && element("table", "", rows.map((cells) => element("tr", "", cells.map((cell) => element("td", "", cell)))));

function part(heading, ...content) {
  const present = content.flat().filter(Boolean);
  return present.length ? [element("h3", "", heading), ...present] : [];
}

function marked(pieces) {
  return text(pieces.map(([piece, kinds, note]) =>
    kinds ? Object.assign(element("mark", kinds, piece), { title: note }) : piece));
}

function goldLabel(gold) {
  if (gold.quote != null) return `“${gold.quote}”${gold.id ? ` in ${gold.id}` : ""}`;
  const span = gold.start == null ? "" : `, characters ${gold.start} to ${gold.end}`;
  return `${gold.id}${span}${gold.grade == null ? "" : ` (grade ${gold.grade})`}`;
}

function goldPart(row) {
  const rank = row.gold_rank ? ` Found at rank ${row.gold_rank}.` : "";
  const fate = row.gold_fate ? `: ${FATES[row.gold_fate][0]}` : "";
  const verdict = row.label_error ?? { true: `In the window.${rank}`, false: `Not in the window${fate}.${rank}` }[row.gold_present];
  const gold = asList(row.gold);
  const labels = gold.slice(0, 30).map(goldLabel);
  if (gold.length > labels.length) labels.push(`and ${gold.length - labels.length} more`);
  const heading = gold.length > 1 ? `Gold (needs ${row.needs ?? "all"})` : "Gold";
  return part(heading, verdict && text(verdict), bullets(labels));
}

function scoresPart(row) {
  const errors = row.errors ?? {}, reasons = { ...row.reasons, ...errors };
  const chips = Object.entries(row.scores).filter(([name, score]) => score != null && !reasons[name])
    .map(([name, score]) => element("span", "", `${name} `, element("b", "", asScore(score))));
  return part("Scores", chips.length && element("div", "chips", chips), table(Object.entries(reasons).map(([name, reason]) => [
    name,
    errors[name] ? badge("bad", "error") : element("b", "", asScore(row.scores[name])),
    element("span", "text muted", reason),
  ])));
}

function passageBlock(row, passage, index, sharedPieces) {
  const rank = passage.rank ?? index + 1;
  const pieces = passage.pieces ?? sharedPieces.get(passage.key);
  const isGold = row.hits?.relevant?.includes(rank) || pieces?.some(([, kinds]) => kinds.includes("gold"));
  const about = [passage.title, passage.id ?? passage.doc, passage.url, passage.score != null && `score ${asScore(passage.score)}`];
  const header = element("header", "", element("b", "", `[${rank}] `), about.filter(Boolean).join(" · "), " ", isGold && badge("warn", "gold"));
  return element("div", isGold ? "passage holds-gold" : "passage", header, pieces && marked(pieces));
}

function passagesPart(row, sharedPieces) {
  const passages = asList(row.contexts);
  const blocks = passages.map((passage, index) => passageBlock(row, passage, index, sharedPieces));
  const shown = passages.filter((passage, index) => (passage.rank ?? index + 1) <= (row.window ?? Infinity)).length;
  const empty = row.missing_output ? "No output was recorded for this case." : "No passages.";
  return [
    part("Window", shown ? blocks.slice(0, shown) : element("div", "muted", empty)),
    part("Ranked below the window", blocks.slice(shown)),
  ];
}

function caseDetail(row, sharedPieces) {
  if (row.too_long) return element("p", "muted", "This case is too long to show here. It is in cases.jsonl.");
  const verdict = (passed) => (passed == null ? badge("plain", "undecided") : passed ? badge("good", "passed") : badge("bad", "failed"));
  const answerSide = [
    part("Earlier turns", bullets(asList(row.history).map((turn) => `${turn.role}: ${asText(turn.content)}`))),
    part("Answer", row.answer && element("div", "passage answer", marked(row.answer))),
    part("Error", row.error && text(row.error)),
    part("Faults", bullets(asList(row.faults).map((fault) => fault.message))),
    part("Failed on", row.failed_on && text(row.failed_on.join(", "))),
    part("Reference", row.answerable === false && text("Unanswerable: the system should decline."), asList(row.reference).map(text)),
    goldPart(row),
    scoresPart(row),
    part("Assertions", table(asList(row.details?.assertions).map((check) => [check.type, verdict(check.passed), text(check.reason)]))),
    part("Controls", table(Object.entries(row.controls ?? {}).map(([name, control]) =>
      [spaced(name), asScore(control.correctness), text(control.error ?? control.answer)]))),
    part("Repeats", table(asList(row.repeats).map((repeat) => [verdict(repeat.passed), text(repeat.answer)]))),
    part("More", table(Object.entries({ id: row.id, slice: asList(row.slice).join(", "), model: row.model, ...row.metadata })
      .filter(([, value]) => value != null && value !== "").map(([name, value]) => [name, text(asText(value))]))),
  ];
  return element("div", "columns", element("div", "", answerSide), element("div", "", passagesPart(row, sharedPieces)));
}
