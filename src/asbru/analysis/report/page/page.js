// Choosing what is shown, and answering the pointer.

const VIEWS = DATA.programs
  .flatMap((program) => program.stages.flatMap((stage) => stage.parts.map((part) => ({ program, stage, part }))))
  .map((view, index) => ({ ...view, index }));
const HAS_SUMMARY = DATA.errors.length > 0 || VIEWS.some((view) => view.program.file !== VIEWS[0].program.file);
const TITLE = byId("title").textContent;

function showShader(view) {
  const { stage, part } = view;
  const markPlot = showPressure(view);
  const links = new Links((places) => {
    markPlot(places);
    byId("status").textContent = describe(view, places);
  });
  let heat, starts, latestRequest;

  async function showPass() {
    const request = (latestRequest = nirRows(stage.passes, byId("pass").selectedIndex));
    const rows = await request;
    if (request !== latestRequest || byId("pass").onchange !== showPass) return;
    showNir(rows, heat, links);
    links.reveal(byId("nir"), [...links.places.pinned, dearestPlace(heat)]);
  }

  function showListings() {
    heat = heatOf(view, byId("heat").value);
    showSource(view, heat, links);
    starts = showCode(view, heat, links);
    showPass();
  }

  byId("heat").replaceChildren(
    ...stage.pipelines.map((name) => html("option", { value: name }, DATA.names[name].toLowerCase())));
  byId("heat").value = part.cost.total.bound[0] ?? stage.pipelines[0];
  byId("heat").onchange = showListings;
  byId("pass").replaceChildren(...stage.passes.map(([name, rows], at) =>
    html("option", {}, `${at + 1}. ${name}${rows ? "" : " (same)"}`)));
  byId("pass").selectedIndex = stage.passes.findLastIndex(([, rows]) => rows);
  byId("pass").onchange = showPass;
  byId("nir").replaceChildren();

  showCycles(view);
  showFacts(view);
  showAdvice(view, links);
  showListings();
  showGraph(view, links);
  followPointer(view, links, () => starts);
  for (const pane of document.querySelectorAll(".pane")) pane.scrollTo(0, 0);
  links.mark("pinned", []);
  for (const id of ["source", "code"]) links.reveal(byId(id), [dearestPlace(heat)]);
}

const dearestPlace = (heat) =>
  [...heat].filter(([place]) => place).sort((a, b) => b[1] - a[1])[0]?.[0];

function followPointer({ part }, links, starts) {
  const steps = stepsOf(part.nodes);
  const plot = byId("plot");
  const stepAt = (event) => {
    const box = plot.getBoundingClientRect();
    const at = Math.floor(((event.clientX - box.left) / box.width) * steps.length);
    return Math.max(0, Math.min(at, steps.length - 1));
  };
  const placesAt = (event) =>
    plot.contains(event.target) ? placesIn(steps.slice(stepAt(event), stepAt(event) + 1)) : links.placesAt(event.target);

  byId("shader").onmousemove = (event) => {
    const places = placesAt(event);
    if (String(places) !== String(links.places.hovered)) links.mark("hovered", places);
  };
  byId("shader").onmouseleave = () => links.mark("hovered", []);
  byId("shader").onclick = (event) => {
    if (event.target.closest("h2") || String(getSelection())) return;
    links.pin(placesAt(event), event.target.closest(".pane"));
    const block = event.target.closest(".block");
    const step = plot.contains(event.target) && starts().steps[stepAt(event)];
    if (block) bringIntoView(byId("code"), starts().nodes[block.dataset.node], 0);
    if (step) bringIntoView(byId("code"), step);
  };
  document.onkeydown = (event) => {
    if (event.key === "Escape") links.pin([]);
  };
}

function describe({ program, stage, part }, places) {
  if (!places.length) return "Point at a line to find it in every pane; click to go there.";
  const lines = part.lines.filter(([place]) => places.includes(place));
  const shares = stage.pipelines.flatMap((name, column) => {
    const cycles = lines.reduce((sum, [, counts]) => sum + counts[column], 0);
    const percent = Math.round((100 * cycles) / part.cost.total[name]);
    return cycles ? [`${twoPlaces(cycles)} ${DATA.names[name].toLowerCase()} cycles (${percent}%)`] : [];
  });
  const what = places.length > 1 ? counted(places.length, "line") : `Line ${program.places[places[0]][1]}`;
  return `${what}: ${shares.join(", ") || "no cycles in this shader"}`;
}

function showTabs(nav, views, current, label) {
  nav.replaceChildren(...views.map((view) => {
    const button = html("button", { "aria-current": view === current }, label(view));
    button.onclick = () => (location.hash = view.index);
    return button;
  }));
}

// The address names the shader, so links to it and the browser's Back button work.
function route() {
  const first = VIEWS.find((each) => each.part.label === "fragment") ?? VIEWS[0];
  const view = VIEWS.find((each) => `#${each.index}` === location.hash) ?? (HAS_SUMMARY ? null : first);
  const kin = VIEWS.filter((other) => other.program.file === view?.program.file);
  byId("summary").hidden = Boolean(view);
  byId("shader").hidden = !view;
  byId("back").hidden = !(view && HAS_SUMMARY);
  byId("title").textContent = view?.program.file ?? TITLE;
  byId("status").textContent = "";
  showTabs(byId("parts"), kin.filter((other) => other.program === view.program), view, (each) => each.part.label);
  showTabs(byId("cores"), kin.filter((other) => other.part.label === view.part.label), view, (each) => each.program.core);
  if (view) showShader(view);
}

const setDark = (isDark) => (document.documentElement.dataset.theme = isDark ? "dark" : "light");
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
systemIsDark.onchange = () => setDark(systemIsDark.matches);
setDark(systemIsDark.matches);
byId("theme").onclick = () => setDark(document.documentElement.dataset.theme !== "dark");
byId("back").onclick = () => (location.hash = "all");
if (HAS_SUMMARY) showSummary(VIEWS);
window.onhashchange = route;
route();
