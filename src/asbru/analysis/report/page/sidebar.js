// The figures of one shader: its cycles, its dearest lines, its resources, and advice.

const DEAREST_LINES = 6;

const boundNames = ({ pipelines, worst }) => worst.bound.map((at) => pipelines[at].words).join(" and ");
const boundCycles = ({ worst, is_exact }) => twoPlaces(most(worst.cycles)) + (is_exact ? "" : "+");

function showCycles({ part, summary }) {
  const paths = part.paths.slice(0, 3);
  const heads = paths.map(({ label }) => html("th", { class: "right", title: label }, label.split(" ")[0]));
  const rows = summary.pipelines.map(({ name }, at) =>
    withLabel(name, paths.map(({ cycles, bound }) =>
      html("td", { class: bound.includes(at) ? "right bound" : "right" }, cycles ? twoPlaces(cycles[at]) : "N/A"))));
  const bound = boundNames(summary);
  byId("cycles").replaceChildren(
    html("h2", {}, html("big", {}, boundCycles(summary)), " cycles", html("small", {}, bound && `, bound by ${bound}`)),
    html("table", {}, withLabel("", heads), rows));
}

function showDearest(view, column, links) {
  const { part, summary, sources, places } = view;
  const link = links.open(byId("dearest"));
  const lines = part.lines.filter(({ place, cycles }) => place && cycles[column])
    .sort((a, b) => b.cycles[column] - a.cycles[column]).slice(0, DEAREST_LINES);
  const items = lines.map(({ place, cycles }) => {
    const [file, line] = places[place];
    const text = sources[file]?.[line - 1]?.trim() ?? "";
    const share = cycles[column] / lines[0].cycles[column];
    return link(
      html("button", { class: "item", title: `${lineName(view, place)}: ${text}`, style: `--share: ${share}` },
        html("b", {}, twoPlaces(cycles[column])), " ", html("span", { class: "link" }, lineName(view, place)), " ", html("code", {}, text)),
      [place]);
  });
  byId("dearest").hidden = !items.length;
  byId("dearest").replaceChildren(
    html("h2", {}, "Dearest lines", html("small", {}, `, by ${summary.pipelines[column].words}`)), ...items);
}

function showFacts({ part, summary }) {
  const warnings = { "Work registers": summary.occupancy < 100, Spilling: summary.spills };
  const others = part.paths.slice(3).map(({ label, cycles }) => [label, `${twoPlaces(most(cycles))} cycles`]);
  const rows = [...part.facts, ...others].map(([name, value]) =>
    html("p", {}, html("span", { class: "faint" }, name), " ", html("span", { class: warnings[name] ? "warn" : "" }, value)));
  byId("facts").replaceChildren(...rows, ...part.notes.map((note) => html("div", { class: "faint" }, note)));
}

function showAdvice({ part }, links) {
  const link = links.open(byId("advice"));
  const withCode = (text) => text.split("`").map((piece, at) => (at % 2 ? html("code", {}, piece) : piece));
  const items = (part.advice ?? []).map((advice) =>
    link(
      html("article", {},
        html("button", { class: "link" }, advice.location),
        html("p", {}, withCode(advice.message)),
        html("p", { class: "good" }, advice.saving.replaceAll("->", "\u2192"))),
      advice.places));
  const none = part.advice ? DATA.noAdvice : "--advice tries changes and measures them.";
  byId("advice").replaceChildren(
    html("h2", {}, "Advice"), ...(items.length ? items : [html("p", { class: "faint" }, none)]));
}
