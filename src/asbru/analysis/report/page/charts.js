// The register-pressure plot and the control-flow graph.

const FULL_OCCUPANCY_REGISTERS = 32;
const BLOCK = { width: 170, height: 34, pitch: 52, margin: 8, lane: 6 };

const stepsOf = (nodes) => nodes.flatMap(([, , steps]) => steps);
const placesIn = (steps) => [...new Set(steps.flatMap(([operations]) => operations.map(([place]) => place)))].filter(Boolean);

// Returns the function that marks the steps of some places.
function showPressure(view, links) {
  const { program, part } = view;
  const steps = stepsOf(part.nodes);
  const live = steps.map(([, count]) => count);
  const peak = most(live);
  const top = peak > FULL_OCCUPANCY_REGISTERS ? 64 : FULL_OCCUPANCY_REGISTERS;
  const outline = (floor) =>
    `M0 ${top - floor}${live.map((count) => `V${top - Math.max(count, floor)}h1`).join("")}V${top - floor}z`;
  const marks = svg("path", { class: "marks" });
  const limit = top - FULL_OCCUPANCY_REGISTERS;
  byId("plot").replaceChildren(
    svg("svg", { viewBox: `0 0 ${live.length || 1} ${top}`, preserveAspectRatio: "none" },
      svg("path", { class: "area", d: outline(0) }),
      svg("path", { class: "over", d: outline(FULL_OCCUPANCY_REGISTERS) }),
      marks,
      svg("path", { class: "limit", d: `M0 ${limit}h${live.length}` })),
    ...[...new Set([0, FULL_OCCUPANCY_REGISTERS, top])].map((count) =>
      html("span", { style: `top: ${100 - (100 * count) / top}%` }, String(count))));
  const atPeak = steps.findIndex(([, count]) => count === peak);
  const [place] = placesIn(steps.filter(([, count]) => count === peak));
  const text = `at most ${peak}${place ? `, at ${lineName(view, place)}` : ""}`;
  const button = html("button", { class: "link", "data-step": atPeak }, text);
  byId("peak").replaceChildren(links.open(byId("peak"))(button, [place]));
  byId("steps").textContent = `after each of ${counted(live.length, program.step_name)}:`;

  return (places) => {
    const wanted = new Set(places);
    const bars = steps.map(([operations, count], at) =>
      operations.some(([place]) => wanted.has(place)) ? `M${at} ${top}v${-count}h1V${top}z` : "");
    marks.setAttribute("d", bars.join(""));
  };
}

// Blocks stand in the order of the code. Jumps ahead pass on the right, and loops on the left.
function showGraph(view, links) {
  const { program, part } = view;
  const link = links.open(byId("graph"));
  const edges = part.blocks.flatMap((block, from) => block.successors.map((to) => ({ from, to })));
  const left = BLOCK.margin + BLOCK.lane * assignLanes(edges.filter(({ from, to }) => to <= from));
  const right = BLOCK.margin + BLOCK.lane * assignLanes(edges.filter(({ from, to }) => to > from + 1));
  const contents = part.blocks.map(({ start, end }) => stepsOf(part.nodes.slice(start, end)));
  const largest = most(contents.map((steps) => steps.length));
  const nodes = part.blocks.map((block, at) => {
    const places = placesIn(contents[at]);
    const node = svg("g",
      { class: "block", "data-node": block.start, transform: `translate(0 ${at * BLOCK.pitch})`,
        style: `--share: ${contents[at].length / largest}` },
      svg("title", {}, part.nodes[block.start][0]),
      svg("rect", { width: BLOCK.width, height: BLOCK.height, rx: 4 }),
      svg("text", { x: BLOCK.width / 2, y: 14 }, counted(contents[at].length, program.step_name)),
      svg("text", { x: BLOCK.width / 2, y: 27, class: "faint" }, lineRange(view, places)));
    return link(node, places);
  });
  const width = left + BLOCK.width + right;
  const height = part.blocks.length * BLOCK.pitch;
  const arrow = svg("marker",
    { id: "arrow", viewBox: "0 0 6 6", refX: 6, refY: 3, markerWidth: 6, markerHeight: 6, orient: "auto" },
    svg("path", { d: "M0 0L6 3L0 6z" }));
  byId("graph").replaceChildren(
    svg("svg", { width, height, viewBox: `${-left} ${-BLOCK.margin} ${width} ${height}` },
      arrow, edges.map(edgePath), nodes));
}

// The lines in the file that most of the places are in.
function lineRange(view, places) {
  const lines = (file) => places.map((place) => view.places[place]).filter(([name]) => name === file).map(([, line]) => line);
  const [file] = [...view.files].sort((a, b) => lines(b).length - lines(a).length);
  const found = lines(file).sort((a, b) => a - b);
  if (!found.length) return "";
  const prefix = view.files.length > 1 ? `${shortName(view, file)}:` : found.length > 1 ? "lines " : "line ";
  return prefix + (found.length > 1 ? `${found[0]}\u2013${found.at(-1)}` : found[0]);
}

// Short edges take the inner lanes. Returns how many lanes there are.
function assignLanes(edges) {
  const span = ({ from, to }) => [Math.min(from, to), Math.max(from, to)];
  const overlap = ([a, b], [c, d]) => a < d + (a === b) && c < b + (c === d);
  const lanes = [];
  for (const edge of edges.sort((a, b) => Math.abs(a.to - a.from) - Math.abs(b.to - b.from))) {
    let free = lanes.findIndex((taken) => !taken.some((other) => overlap(other, span(edge))));
    if (free < 0) free = lanes.push([]) - 1;
    lanes[free].push(span(edge));
    edge.lane = free + 1;
  }
  return lanes.length;
}

function edgePath({ from, to, lane }) {
  const { width, height, pitch } = BLOCK;
  if (!lane) return svg("path", { class: "edge", d: `M${width / 2} ${from * pitch + height}V${to * pitch}` });
  const isBack = to <= from;
  const side = isBack ? 0 : width;
  const reach = (isBack ? -1 : 1) * (lane + 1) * BLOCK.lane;
  const d = `M${side} ${from * pitch + height - 8}h${reach}V${to * pitch + 8}H${side}`;
  return svg("path", { class: isBack ? "edge back" : "edge", d });
}
