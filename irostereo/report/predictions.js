// Everything from the data goes in through textContent, so that it stays text.
const CLOSE_CALL = 0.8;
const BINS = 20;
const find = (id) => document.getElementById(id);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const labels = [...new Set(authors.map((author) => author.label))].sort();
const colour = (label) => `colour${labels.indexOf(label) % 6}`;
const order = { key: "probability", direction: 1 };

function element(tag, textContent = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent, className });
}

function drawSpread() {
  const binOf = (author) => Math.min(Math.floor(author.probability * BINS), BINS - 1);
  const bins = Array.from({ length: BINS }, () => []);
  for (const author of authors) bins[binOf(author)].push(author);
  const tallest = Math.max(...bins.map((bin) => bin.length));
  const first = Math.min(bins.findIndex((bin) => bin.length), BINS / 2);
  const countOf = (some, label) => some.filter((author) => author.label === label).length;
  bins.slice(first).forEach((bin, at) => {
    const bar = element("div");
    for (const label of labels) {
      const part = element("div", "", colour(label));
      part.style.height = `${(6 * countOf(bin, label)) / tallest}rem`;
      part.title = `${label}: ${countOf(bin, label)}`;
      bar.append(part);
    }
    find("spread").append(bar);
    find("axis").append(element("div", `${((first + at) * 100) / BINS}%`));
  });
  for (const label of labels) {
    find("legend").append(element("span", `${label}: ${countOf(authors, label)}`, colour(label)));
  }
}

function showEvidence(author) {
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
  author.row.setAttribute("aria-current", "true");
  find("name").textContent = `${author.id}: ${author.label}, ${percent(author.probability)}`;
  find("remark").textContent =
    (author.short ? "Too few tweets for the model's usual accuracy. " : "") +
    (author.early ? `Decided early, by ${author.early}. ` : "") +
    "Tweets are compared with this author's other tweets.";
  for (const side of ["for", "against"]) {
    find(side).replaceChildren(...author[side].map((tweet) => element("li", tweet)));
  }
}

function rowOf(author) {
  const row = element("tr");
  const tweets = author.short ? `${author.tweets} (few)` : author.tweets;
  const shares = [author.probability, author.agreement].map(percent);
  row.append(...[author.id, author.lang, author.label, ...shares, tweets].map((text) => element("td", text)));
  row.tabIndex = 0;
  row.onclick = row.onfocus = () => showEvidence(author);
  return row;
}

function drawTable() {
  const wanted = find("search").value.trim().toLowerCase();
  const isLabel = labels.some((label) => label.toLowerCase() === wanted);
  const matches = (author) =>
    isLabel ? author.label.toLowerCase() === wanted || author.id.toLowerCase() === wanted
      : `${author.id} ${author.label}`.toLowerCase().includes(wanted);
  const { key, direction } = order;
  const shown = authors
    .filter((author) => matches(author) && (!find("close").checked || author.probability < CLOSE_CALL))
    .sort((a, b) => direction * (a[key] < b[key] ? -1 : a[key] > b[key] ? 1 : 0));
  const rows = document.createDocumentFragment();
  for (const author of shown) rows.append((author.row ??= rowOf(author)));
  document.querySelector("tbody").replaceChildren(rows);
  find("count").textContent = `${shown.length} shown`;
  for (const header of document.querySelectorAll("th")) {
    header.ariaSort = header.dataset.key !== key ? "none" : direction > 0 ? "ascending" : "descending";
  }
  return shown;
}

for (const header of document.querySelectorAll("th")) {
  header.onclick = () => {
    order.direction = order.key === header.dataset.key ? -order.direction : 1;
    order.key = header.dataset.key;
    drawTable();
  };
}
find("search").oninput = find("close").onchange = drawTable;
find("close").parentElement.append(` (under ${100 * CLOSE_CALL}%)`);
drawSpread();
showEvidence(drawTable()[0]);
