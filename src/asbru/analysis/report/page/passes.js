// The NIR as a diff for each pass. A row is [place, text, the pass that added it, the pass that removed it].

class Passes {
  constructor(history, links) {
    this.history = history;
    this.links = links;
    this.shown = []; // [index in the history, element]
    this.counts = history.passes.map(() => ({ added: 0, removed: 0 }));
    for (const [, , added, removed] of history.rows) {
      this.counts[added].added++;
      if (removed) this.counts[removed].removed++;
    }
    const options = history.passes.map((name, at) => {
      const { added, removed } = this.counts[at];
      const change = !at ? "" : added || removed ? `: +${added} \u2212${removed}` : ": no change";
      return html("option", {}, `${at + 1}. ${name}${change}`);
    });
    byId("pass").replaceChildren(...options, html("option", {}, "Final NIR"));
  }

  // The nearest pass in this direction that changed something, or else an end of the list.
  neighbour(direction) {
    let at = byId("pass").selectedIndex + direction;
    while (this.counts[at] && !this.counts[at].added && !this.counts[at].removed) at += direction;
    return Math.max(0, Math.min(at, this.counts.length));
  }

  // The row at the top stays there, or the next one that the pass has.
  show(now, heat) {
    const pane = byId("nir");
    const anchor = this.shown.find(([, node]) => offsetIn(pane, node) >= 0);
    const offset = anchor && offsetIn(pane, anchor[1]);
    const link = this.links.open(pane);
    byId("pass").selectedIndex = now;
    this.shown = [];
    this.history.rows.forEach(([place, text, added, removed], index) => {
      if (added > now || (removed && removed < now)) return;
      const [style, sign] = !now ? ["", " "] : removed === now ? ["removed", "\u2212"] : added === now ? ["added", "+"] : ["", " "];
      const narrow = text.replace(/^ +/, (indent) => " ".repeat(indent.length / 4));
      const node = row(style || (place ? "" : "faint"), place && heat.get(place), sign + narrow);
      this.shown.push([index, link(node, [place])]);
    });
    showRows(pane, this.shown.map(([, node]) => node));
    byId("change").disabled = !this.changes().length;
    if (!anchor || pane.hidden) return;
    const [, same] = this.shown.find(([index]) => index >= anchor[0]) ?? this.shown.at(-1);
    pane.scrollTop += offsetIn(pane, same) - offset;
  }

  // The first row of each run of changed rows.
  changes() {
    const isChanged = (node) => node?.matches(".added, .removed");
    return this.shown.map(([, node]) => node).filter((node) => isChanged(node) && !isChanged(node.previousSibling));
  }

  nextChange() {
    const pane = byId("nir");
    const changes = this.changes();
    const atEnd = pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 1;
    const next = !atEnd && changes.find((node) => offsetIn(pane, node) > pane.clientHeight / 3 + 1);
    bringIntoView(pane, next || changes[0]);
  }
}
