// Says in words what is known of one author. Data enters the page only as text nodes.
const COLOURS = 9;
const meanings = new Map(report.meanings);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

const number = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}%`;
// Rounding must not turn a likely answer into a certain one.
const probability = (share) => (share > 0.999 ? ">99.9%" : share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);
const colour = (value) => (report.values.includes(value) ? `colour${report.values.indexOf(value) % COLOURS}` : "");
const meaningOf = (value) => (meanings.has(value) ? ` (${meanings.get(value)})` : "");

function statisticOf(author, { name, shareOf }) {
  const value = author.statistics[name];
  return value === undefined ? "" : shareOf ? percent(value) : number(value);
}

function bar([value, share]) {
  const name = element("span", "", element("b", "", value), meanings.has(value) && `: ${meanings.get(value)}`);
  const made = element("div", `bar ${colour(value)}`, name, element("span", "", probability(share)));
  made.style.setProperty("--share", share);
  return made;
}

function probabilitiesOf(author) {
  const parts = author.choices.flatMap(({ column, among, probabilities }) => [
    report.columns.length > 1 && element("h3", "", among ? `${column}, if ${among}` : column),
    ...probabilities.map(bar),
  ]);
  const whole = element("details", "", element("summary", "quiet", "Every combination"), ...author.classes.map(bar));
  return [...parts, author.classes.length > 0 && whole];
}

function remarksOn(author) {
  const has = (flag) => author.flags.includes(flag);
  const read = counted(author.tweets, "tweet") + (author.distinct < author.tweets ? `, ${number(author.distinct)} distinct with words` : "");
  return [
    `${read}.`,
    author.retweets && `${counted(author.retweets, "retweet")} left out.`,
    !has("no text") && `${percent(author.agreement)} of the members agree.`,
    has("few tweets") && "Too few tweets for the model's usual accuracy.",
    has("decided early") && `Decided early, by ${author.decidedBy}.`,
  ].filter(Boolean).join(" ");
}

function whyNoEvidence({ tweets, distinct }) {
  if (distinct === 0) return "This author has no words of their own, so nothing is known. The label is there only because every author needs one.";
  if (tweets === 1) return "This author has only one tweet, so the answer rests on it alone and there are no others to compare it with.";
  if (distinct === 1) return `These ${number(tweets)} tweets hold only one distinct text, so the answer rests on it alone and there are no others to compare it with.`;
  return "No tweet stands out from this author's others.";
}

function sideOf({ stance, words, colouredAs, tweets }) {
  const item = ([text, score]) =>
    element("li", "", element("span", "tweet", text), score !== null && element("small", "", `${words} ${probability(score)}`));
  const heading = element("h3", "", `Tweets that speak most ${stance} ${words}${meaningOf(words)}`);
  return element("div", `side ${colour(colouredAs)}`, heading, element("ol", "", ...tweets.map(item)));
}

function evidenceOf(author) {
  const heading = element("h2", "id", author.id);
  if (author.message) return [heading, element("p", "verdict", "Not answered."), element("p", "", author.message)];
  const measured = report.statistics.filter(({ name }) => name in author.statistics).map((statistic) => {
    const figure = element("b", "", statisticOf(author, statistic));
    return statistic.shareOf
      ? element("p", "", figure, ` of the distinct tweets score as ${statistic.shareOf}.`)
      : element("p", "", `${statistic.title}: `, figure);
  });
  const closeness = author.flags.includes("close call") ? ", a close call" : "";
  return [
    heading,
    element("p", "verdict", "Labelled ", element("b", "", author.words), meaningOf(author.words), closeness),
    ...(author.distinct ? probabilitiesOf(author) : []),
    ...measured,
    element("p", "quiet", remarksOn(author)),
    ...author.evidence.map(sideOf),
    !author.evidence.length && element("p", "notice", whyNoEvidence(author)),
  ].filter(Boolean);
}
