// Fills the page from the report, and connects its parts. PageData.cpp writes the report.

const report = JSON.parse(byId("report").textContent);
const stacks = new Stacks(report.stacks);
const chart = new Chart(showMoment, showFinding);
const flame = new Flame(stacks, (title, frames) => showStack(byId("stack"), title, frames));
let course;

const frameDepth = () => Number(byId("depth").value);

function showStackOfLine({ bytes, holdings }) {
  const [largest] = holdings;
  const operator = largest.operator ? `, by the operator ${largest.operator}` : "";
  const title =
    holdings.length > 1
      ? `The largest of ${holdings.length} stacks: ${formatBytes(largest.bytes)} of ${formatBytes(bytes)}`
      : formatBytes(bytes);
  showStack(byId("stack"), title + operator, stacks.framesOf(largest.node, frameDepth()));
}

function showMoment(point) {
  const isPeak = point === course.view.peakPoint;
  const holdings = course.holdingsAt(point);
  const totals = totalsByLine(holdings);
  const size = formatBytes(isPeak ? course.view.peakBytes : course.total[point]);
  byId("moment").textContent = `${isPeak ? "The peak of " : ""}${size} ${course.describe(point)}`;
  byId("to-peak").disabled = isPeak;
  chart.chosenBand = null;
  chart.setMoment(point);
  flame.show(holdings, frameDepth());
  showLines(byId("lines"), totals, !isNaN(course.floor[point]), (total) => {
    chart.chosenBand = total?.line.band;
    chart.draw();
    showStackOfLine(total ?? totals[0]);
  });
  if (totals.length) showStackOfLine(totals[0]);
  else byId("stack").replaceChildren();
}

function showTotals({ peakBytes, watchedBytes, floorBytes, mappedBytes, steps }) {
  const totals = [["Peak", formatBytes(peakBytes)]];
  if (floorBytes !== null) {
    const needless = watchedBytes - floorBytes;
    if (formatBytes(watchedBytes) !== formatBytes(peakBytes))
      totals.push(["Watched peak", formatBytes(watchedBytes)]);
    totals.push(["Floor", formatBytes(floorBytes)]);
    totals.push(["Needless", `${formatBytes(needless)} (${formatShare(needless, watchedBytes)})`]);
  }
  if (mappedBytes) totals.push(["Mapped from files, and left out", formatBytes(mappedBytes)]);
  if (steps.numbers.length) totals.push(["Steps", steps.numbers.at(-1).toLocaleString("en")]);
  const entry = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));
  byId("totals").replaceChildren(...totals.map(entry));
}

/** Shades of one hue, so that nobody takes them for the lines' colours. */
function splitOf({ title, parts }) {
  const shade = (index) => `hsl(215 30% ${34 + (52 * index) / Math.max(parts.length - 1, 1)}%)`;
  const bars = parts.map(([name, bytes], index) =>
    element("div", { title: name, style: { flex: `${bytes} 0 0`, background: shade(index) } }),
  );
  const names = parts.map(([name, bytes], index) =>
    element("span", {}, swatch(shade(index)), `${name} ${formatBytes(bytes)}`),
  );
  return element(
    "div",
    { className: "split" },
    element("div", { className: "parts" }, ...bars),
    element("div", { className: "names" }, element("span", { className: "dim" }, title), ...names),
  );
}

function captionOf({ watched, isThinned, steps }) {
  return [
    "Drag to zoom, and click to look at a moment.",
    watched && "The dark line is what is still needed, and hatched memory is past its last use.",
    watched && (watched[0] > 0 || watched[1] < course.length - 1) && "Uses were watched only where that line is drawn.",
    steps.numbers.length ? "A step's number stands at its end." : "",
    isThinned && "Parts of this long run have only samples.",
  ]
    .filter(Boolean)
    .join(" ");
}

function showView(index) {
  const view = report.views[index];
  course = new Course(view, stacks);
  byId("views").value = index;
  byId("command").textContent = view.command;
  byId("axis").options[0].text = view.steps.numbers.length ? "By step" : "By allocation and free";
  byId("caption").textContent = captionOf(view);
  byId("splits").replaceChildren(...view.splits.map(splitOf));
  showTotals(view);
  chart.show(course);
  showMoment(view.peakPoint);
}

const markOf = (view, finding) => view.marks.find(([marked]) => marked === finding);

function showFinding(number) {
  const finding = report.findings[number];
  if (!markOf(course.view, number)) showView(report.views.findIndex((view) => markOf(view, number)));
  showMoment(markOf(course.view, number)[1]);
  chart.chosenBand = course.sites.find(({ line }) => line.frame === stacks.frames[finding.frame])?.line.band;
  chart.draw();
  showStack(byId("stack"), `${number + 1}. ${finding.kind}`, stacks.framesOf(finding.node, frameDepth()));
  byId("plot").scrollIntoView({ block: "nearest" });
}

const lineToEdit = (frame) =>
  element("div", { className: "edit" }, "Edit ", element("code", {}, frame.place), sourceOf(frame, 1));

/** A note has no number. */
function entryOfFinding({ kind, frame, edit, message, details }, number) {
  const isDrawn = report.views.some((view) => markOf(view, number));
  return element(
    "li",
    { className: "finding" },
    isDrawn && element("button", { onclick: () => showFinding(number) }, "Show"),
    element("b", {}, number === undefined ? "note " : `${number + 1}. ${kind} `),
    element("code", {}, stacks.frames[frame].place),
    `: ${message}`,
    sourceOf(stacks.frames[frame], 0),
    element("ul", {}, ...details.map((detail) => element("li", {}, detail))),
    edit !== null && edit !== frame && textOfLine(stacks.frames[edit]) && lineToEdit(stacks.frames[edit]),
  );
}

function showReport() {
  const paragraphs = (texts, className) => texts.map((text) => element("p", { className }, text));
  const rowOf = (cells, index) => element("tr", {}, ...cells.map((cell) => element(index ? "td" : "th", {}, cell)));
  Object.assign(document.querySelector("main"), { className: report.verdict, hidden: false });
  byId("text").remove();
  document.querySelector(".verdict").textContent = report.summary;
  byId("gaps").append(...paragraphs(report.gaps, "gap"));
  byId("findings").append(...report.findings.map(entryOfFinding));
  byId("remarks").append(...report.remarks.map((note) => entryOfFinding(note)));
  byId("notes").append(...paragraphs(report.notes, ""));
  if (report.processes.length > 1) byId("processes").append(element("table", {}, ...report.processes.map(rowOf)));

  for (const section of document.querySelectorAll(".view")) section.hidden = !report.views.length;
  if (!report.views.length) return;
  byId("views").append(...report.views.map((view, index) => new Option(view.title, index)));
  // The first finding's device, or else the one with the highest peak.
  const highest = report.views.reduce((a, b) => (b.peakBytes > a.peakBytes ? b : a));
  showView(report.views.indexOf(report.views.find((view) => markOf(view, 0)) ?? highest));
}

byId("views").onchange = ({ target }) => showView(Number(target.value));
byId("axis").onchange = ({ target }) => chart.setAxis(target.value);
byId("zoom-peak").onclick = () => chart.zoomTo(course.view.peakPoint);
byId("zoom-out").onclick = () => chart.zoomOut();
byId("to-peak").onclick = () => showMoment(course.view.peakPoint);
byId("depth").onchange = () => showMoment(chart.moment);
byId("search").oninput = ({ target }) => {
  flame.search = target.value.toLowerCase();
  flame.draw();
};
showReport();
