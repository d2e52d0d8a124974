// The source and the machine code.

const KEYWORDS =
  "if|else|for|while|do|return|break|continue|discard|switch|case|default|struct|const|uniform|" +
  "buffer|shared|in|out|inout|attribute|varying|layout|flat|precision|highp|mediump|lowp|void|" +
  "bool|u?int|float|[biu]?vec[234]|mat[234](?:x[234])?|[iu]?(?:sampler|image)[23CB]\\w+";
const TOKEN = new RegExp(
  `(//.*|/\\*[^]*?(?:\\*/|(?![^])))|(^[ \\t]*#[ \\t]*\\w+|\\b(?:${KEYWORDS})\\b)|(\\b\\d[\\w.]*)`, "gm");

// The whole file is scanned at once, since a comment may run over several lines.
function colouredLines(lines) {
  const text = lines.join("\n");
  const shown = [[]];
  const add = (piece, style) =>
    piece.split("\n").forEach((part, at) => {
      if (at) shown.push([]);
      shown.at(-1).push(style ? html("span", { class: style }, part) : part);
    });
  let done = 0;
  for (const found of text.matchAll(TOKEN)) {
    add(text.slice(done, found.index));
    add(found[0], found[1] ? "faint" : found[2] ? "keyword" : "number");
    done = found.index + found[0].length;
  }
  add(text.slice(done));
  return shown;
}

// For each place, its cycles on one pipeline as a share of the dearest line's.
function heatOf({ part }, column) {
  const dearest = most(part.lines.map(({ cycles }) => cycles[column])) || 1;
  return new Map(part.lines.map(({ place, cycles }) => [place, cycles[column] / dearest]));
}

function showSource(view, heat, column, links) {
  const { part, summary, sources } = view;
  const link = links.open(byId("source"));
  const total = part.paths[0].cycles;
  const amounts = (cycles) => cycles.map((value) => (value ? twoPlaces(value) : ""));
  const width = 1 + most(amounts(total).map((text) => text.length));
  // A narrow pane keeps only the column that the heat shows.
  const cell = (text, isOptional) => (isOptional ? html("span", { class: "optional" }, text) : text);
  const cells = (texts, live) => [
    texts.flatMap((text, at) => (total[at] || at === column ? [cell(text.padStart(width), at !== column)] : [])),
    cell(live.padStart(5), true)];
  const costs = new Map(part.lines.map(({ place, cycles, live }) => [place, [amounts(cycles), String(live || "")]]));
  const blank = [total.map(() => ""), ""];
  const digits = String(most([...Object.values(sources).map((text) => text.length), ...view.places.map(([, line]) => line)])).length;
  const gutter = (figures, number = "") =>
    html("span", { class: "gutter" }, figures, html("span", { class: "faint" }, `  ${String(number).padStart(digits)} `));
  const line = (place, number, text) =>
    link(row("", heat.get(place), gutter(cells(...(costs.get(place) ?? blank)), number), " ", text), [place]);

  const files = placesByFile(view);
  const sections = [...files].map(([file, places]) => {
    const text = sources[file];
    const numbers = text ? text.map((_, at) => at + 1) : [...places.keys()].sort((a, b) => a - b);
    const shown = colouredLines(text ?? []);
    const name = html("b", { title: file }, ` ${shortName(view, file)}`);
    const head = gutter(cells(summary.pipelines.map(({ letter }) => letter), "Live"));
    head.title = `Cycles (${summary.pipelines.map(({ letter, name }) => `${letter}: ${name}`).join(", ")}), and live registers`;
    return html("div", {}, row("title", 0, html("span", {}, head, name)),
      numbers.map((number) => line(places.get(number), number, shown[number - 1] ?? "")));
  });
  if (part.lines.some(({ place, cycles }) => !place && most(cycles))) {
    sections.push(line(0, "", html("span", { class: "faint" }, "(code that belongs to no line)")));
  }
  showRows(byId("source"), [...sections, row("total", 0, html("b", {}, gutter(cells(amounts(total), "")), " total"))]);
}

function placesByFile({ files, places }) {
  const found = new Map(files.map((file) => [file, new Map()]));
  places.forEach(([file, line], place) => place && found.get(file).set(line, place));
  return found;
}

// Returns the element of each node, and the first row of each step.
function showCode({ part, code_title: [title, hint] }, heat, links) {
  const link = links.open(byId("code"));
  byId("code-title").textContent = `${title}: ${hint}`;
  const operation = ([place, text]) =>
    link(row(/^.?NOP/.test(text) ? "faint" : "", place && heat.get(place), text), [place]);
  const steps = [];
  const nodes = part.nodes.map(([label, header, contents]) => {
    const rows = contents.map(([operations]) => operations.map(operation));
    for (const [first] of rows) steps.push(first);
    const head = label ? row("title", 0, html("span", {}, html("b", {}, label), ` ${header}`)) : [];
    return html("div", {}, head, rows);
  });
  showRows(byId("code"), nodes);
  return { nodes, steps };
}
