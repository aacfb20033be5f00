// The run's frames and stacks, and their source lines. StackTable.h describes the data.

const USER_FRAME = 0;

class Stacks {
  constructor({ frames, nodes, sources }) {
    this.frames = frames.map(([place, name, depth, source, line]) => ({
      place: place.replace(/.*\/(site|dist)-packages\//, "…/"),
      name,
      depth,
      line,
      source: sources[source],
      shortPlace: place.slice(place.lastIndexOf("/") + 1),
    }));
    this.nodes = nodes;
  }

  /** From the outermost on. A stack with no frame of that depth shows its deeper ones. */
  framesOf(node, depth) {
    const all = [];
    for (; node; node = this.nodes[node][0]) all.push(this.frames[this.nodes[node][1]]);
    const shown = Math.max(depth, Math.min(...all.map((frame) => frame.depth)));
    return all.filter((frame) => frame.depth <= shown).reverse();
  }
}

const describeFrame = (frame) => (frame.name ? `${frame.place} in ${frame.name}` : frame.place);

const textOfLine = (frame) => frame.source?.lines[frame.line]?.trim();

/** The frame's line between its neighbours, or nothing if the page lacks it. */
function sourceOf(frame, context) {
  if (frame.source?.changed)
    return element("div", { className: "dim" }, "This file has changed since the run.");
  if (textOfLine(frame) === undefined) return null;
  const numbers = [];
  for (let line = frame.line - context; line <= frame.line + context; line++)
    if (line in frame.source.lines) numbers.push(line);
  const texts = numbers.map((line) => frame.source.lines[line]);
  const indent = Math.min(...texts.filter((text) => text.trim()).map((text) => text.search(/\S/)));
  const rows = numbers.map((line, index) =>
    element(
      "div",
      { className: line === frame.line ? "here" : "" },
      element("span", {}, String(line)),
      texts[index].slice(indent),
    ),
  );
  return element("pre", { className: "source" }, ...rows);
}

/** Takes frames from the outermost on, and shows the innermost first. */
function showStack(into, title, frames) {
  const innermostOwn = frames.findLast((frame) => frame.depth === USER_FRAME);
  const entries = frames.map((frame) =>
    element(
      "div",
      { className: "frame" },
      element("code", { className: frame.depth === USER_FRAME ? "" : "dim" }, describeFrame(frame)),
      sourceOf(frame, frame === innermostOwn ? 2 : 0),
    ),
  );
  into.replaceChildren(element("h3", {}, title), ...entries.reverse());
}
