// The table of authors: its filters, its order and the selected row.
const ROWS_AT_ONCE = 100;
const [filters, list, evidence] = ["filters", "list", "evidence"].map((id) => document.getElementById(id));
const body = list.querySelector("tbody");
const headers = [...list.querySelectorAll("th")];
const hasLanguages = "lang" in filters.elements;
const meaningsFitRows = [...meanings.values()].every((meaning) => meaning.length <= 24);
const folded = (text) => text.normalize().toLowerCase();
const choiceOf = (author, column) => author.choices.find((choice) => choice.column === column);

const unanswered = { flags: ["not answered"], choices: [], statistics: {} };
const authors = [...report.authors, ...report.failures.map((failure) => ({ ...unanswered, ...failure }))];
// Collating is slow, so it is done once. It puts 2 before 10.
const collator = new Intl.Collator("en", { numeric: true });
authors.sort((a, b) => collator.compare(a.id, b.id));
authors.forEach((author, rank) => {
  // What the headers and the filters go by, under their own names. Undefined sorts last.
  author.keys = { id: rank, lang: author.lang, tweets: author.tweets, agreement: author.agreement };
  report.columns.forEach((column, at) => {
    const [value, share] = choiceOf(author, column)?.probabilities[0] ?? [];
    author.keys[`value${at}`] = value;
    author.keys[`probability${at}`] = author.distinct ? share : undefined;
  });
  report.statistics.forEach(({ name }, at) => (author.keys[`statistic${at}`] = author.statistics[name]));
  author.foldedId = folded(author.id);
  author.names = author.message ? [] : [author.label, ...author.choices.map((choice) => choice.probabilities[0][0])].map(folded);
});
const labelNames = new Set([...report.values.map(folded), ...authors.flatMap((author) => author.names)]);

let order = { key: "probability0", direction: 1 };
let sorted = [];
let shown = [];
let selected = 0;

function cellsOf(author, column) {
  const choice = choiceOf(author, column);
  if (!choice) return [element("td", "value"), element("td", "figure")];
  const [[value, share], [rival, rivalShare]] = choice.probabilities;
  const meaning = meaningsFitRows && element("small", "", meanings.get(value));
  const figures = author.distinct ? [probability(share), element("small", "", `${rival} ${probability(rivalShare)}`)] : ["unknown"];
  return [element("td", "value", element("span", `key ${colour(value)}`, value), meaning), element("td", "figure", ...figures)];
}

function rowOf(author) {
  const remarks = [hasLanguages && author.lang, ...author.flags].filter(Boolean).join(" · ");
  const cells = author.message
    ? [Object.assign(element("td", "quiet", author.message), { colSpan: headers.length - 1 })]
    : [
        ...report.columns.flatMap((column) => cellsOf(author, column)),
        ...report.statistics.map((statistic) => element("td", "figure", statisticOf(author, statistic))),
        element("td", "figure tweets", number(author.tweets)),
        element("td", "figure minor", author.distinct && percent(author.agreement)),
      ];
  const name = element("td", "", element("span", "id", author.id), element("small", "", remarks));
  return Object.assign(element("tr", "", name, ...cells), { tabIndex: -1 });
}

// Rows are made as they come near, so a key costs little however many authors there are.
function drawRowsUpTo(count) {
  for (const author of shown.slice(body.rows.length, count)) body.append(rowOf(author));
}

function select(at) {
  Object.assign(body.rows[selected] ?? {}, { tabIndex: -1, ariaSelected: null });
  selected = Math.max(0, Math.min(at, shown.length - 1));
  drawRowsUpTo(selected + ROWS_AT_ONCE);
  Object.assign(body.rows[selected] ?? {}, { tabIndex: 0, ariaSelected: "true" });
  const parts = shown.length ? evidenceOf(shown[selected]) : [element("p", "", "No author matches.")];
  document.getElementById("author").replaceChildren(...parts);
  evidence.scrollTop = 0;
  // The browser keeps this for Back and for a reload.
  history.replaceState({ controls: Object.fromEntries(new FormData(filters)), order, selected }, "");
}

function filter(at = 0) {
  const { search, flag, ...wanted } = Object.fromEntries(new FormData(filters));
  const text = folded(search.trim());
  // A whole label finds just that label: `male` is no search for `female`, nor `I` for most ids.
  const isFound = labelNames.has(text)
    ? (author) => author.names.includes(text) || author.foldedId === text
    : (author) => author.foldedId.includes(text) || author.names.some((name) => name.startsWith(text));
  const chosen = Object.entries(wanted).filter(([, value]) => value);
  const exactness = (author) => (author.id === search.trim()) + (author.foldedId === text);
  shown = sorted
    .filter((author) => isFound(author) && (!flag || author.flags.includes(flag)))
    .filter((author) => chosen.every(([key, value]) => author.keys[key] === value))
    .sort((a, b) => exactness(b) - exactness(a));
  const all = counted(authors.length, "author");
  document.getElementById("count").textContent = shown.length < authors.length ? `${number(shown.length)} of ${all}` : all;
  body.replaceChildren();
  list.scrollTop = 0;
  select(at);
}

function sort() {
  const { key, direction } = order;
  const compare = (a, b) => (a === undefined) - (b === undefined) || direction * ((a > b) - (a < b));
  sorted = [...authors].sort((a, b) => compare(a.keys[key], b.keys[key]));
  for (const header of headers) {
    header.ariaSort = header.dataset.key !== key ? null : direction > 0 ? "ascending" : "descending";
  }
}

function revealEvidence() {
  const { top } = evidence.getBoundingClientRect();
  const isBelowTable = top >= list.getBoundingClientRect().bottom;
  if (isBelowTable || top < 0) evidence.scrollIntoView();
}

const focusRow = () => body.rows[selected]?.focus();

filters.oninput = () => filter();
filters.onsubmit = (event) => event.preventDefault();
filters.elements.search.onkeydown = ({ key, target }) => {
  const namesOneAuthor = shown.length === 1 || shown[0]?.id === target.value.trim();
  if (key === "Enter" && namesOneAuthor) revealEvidence();
};
for (const header of headers) {
  header.onclick = () => {
    const { key } = header.dataset;
    order = { key, direction: order.key === key ? -order.direction : 1 };
    sort();
    filter();
  };
}
for (const button of document.querySelectorAll("[data-flag]")) {
  button.onclick = () => {
    filters.reset();
    filters.elements.flag.value = button.dataset.flag;
    filter();
    filters.scrollIntoView();
  };
}
list.onscroll = () => {
  if (list.scrollTop + 3 * list.clientHeight > list.scrollHeight) drawRowsUpTo(body.rows.length + ROWS_AT_ONCE);
};
body.onclick = ({ target }) => {
  const row = target.closest("tr");
  if (!row) return;
  select(row.sectionRowIndex);
  revealEvidence();
};
body.onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity }[event.key];
  if (step) {
    select(selected + step);
    focusRow();
  } else if (event.key === "Enter") {
    evidence.focus();
    revealEvidence();
  } else return;
  event.preventDefault();
};
evidence.onkeydown = ({ key }) => key === "Escape" && focusRow();
document.getElementById("back").onclick = focusRow;
window.onbeforeprint = () => drawRowsUpTo(shown.length);

const earlier = history.state ?? { controls: {}, order, selected };
for (const control of filters.elements) control.value = earlier.controls[control.name] ?? "";
order = earlier.order;
sort();
filter(earlier.selected);
list.scrollTop = selected && body.rows[selected].offsetTop - list.clientHeight / 2;
