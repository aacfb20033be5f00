// The table of the source lines that hold memory at one moment.

const FIRST_LINES = 12;

/** The largest comes first, and so it does among each line's holdings. */
function totalsByLine(holdings) {
  const totals = new Map();
  for (const holding of holdings) {
    const { line } = holding;
    if (!totals.has(line)) totals.set(line, { line, bytes: 0, needless: 0, holdings: [] });
    const total = totals.get(line);
    total.bytes += holding.bytes;
    total.needless += holding.needless;
    total.holdings.push(holding);
  }
  return [...totals.values()].sort((a, b) => b.bytes - a.bytes);
}

/** `onChoose` gets one of the totals, or null when the reader lets go of it. */
function showLines(into, totals, isWatched, onChoose) {
  const number = (tag, text) => element(tag, { className: "number" }, text);
  const rows = totals.map((total, index) => {
    const { frame, band } = total.line;
    const choose = () => {
      const wasChosen = row.classList.contains("chosen");
      for (const each of rows) each.classList.toggle("chosen", each === row && !wasChosen);
      onChoose(wasChosen ? null : total);
    };
    const row = element(
      "tr",
      {
        tabIndex: 0,
        hidden: index >= FIRST_LINES,
        onclick: choose,
        onkeydown: (event) => event.key === "Enter" && choose(),
      },
      element(
        "td",
        {},
        swatch(band.colour),
        element("code", {}, describeFrame(frame)),
        element("code", { className: "text" }, textOfLine(frame)),
      ),
      number("td", formatBytes(total.bytes)),
      isWatched && number("td", total.needless ? formatBytes(total.needless) : "-"),
    );
    return row;
  });

  const headings = [element("th", {}, "allocated at"), number("th", "live"), isWatched && number("th", "needless")];
  const more = element("button", { hidden: totals.length <= FIRST_LINES }, `Show all ${totals.length} lines`);
  more.onclick = () => {
    for (const row of rows) row.hidden = false;
    more.hidden = true;
  };
  const head = element("thead", {}, element("tr", {}, ...headings));
  into.replaceChildren(element("table", {}, head, element("tbody", {}, ...rows)), more);
}
