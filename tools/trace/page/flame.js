// A flame graph of the memory that is live at one moment, with the callers on top.

const ROW_HEIGHT = 22;
const NARROWEST_BOX = 0.003;
const MIXED_COLOUR = "#dcdfe5";

class Flame {
  /** `onChoose` gets a title and the frames that lead to a box. */
  constructor(stacks, onChoose) {
    Object.assign(this, { stacks, onChoose, search: "" });
  }

  show(holdings, depth) {
    const makeBox = (parent, label, frame) => ({
      parent,
      label,
      frame,
      bytes: 0,
      needless: 0,
      bands: new Set(),
      children: new Map(),
    });
    this.root = this.focus = makeBox(null, "all");
    for (const { node, operator, line, bytes, needless } of holdings) {
      const path = [this.root];
      const descend = (key, label, frame) => {
        const parent = path.at(-1);
        if (!parent.children.has(key)) parent.children.set(key, makeBox(parent, label, frame));
        path.push(parent.children.get(key));
      };
      for (const frame of this.stacks.framesOf(node, depth))
        descend(frame, `${frame.name} ${frame.shortPlace}`.trim(), frame);
      if (operator) descend(operator, operator);
      for (const box of path) {
        box.bytes += bytes;
        box.needless += needless;
        box.bands.add(line.band);
      }
    }
    this.draw();
  }

  static pathTo(box) {
    return box ? [...Flame.pathTo(box.parent), box] : [];
  }

  describe(box) {
    const needless = box.needless ? `, of which ${formatBytes(box.needless)} is needless` : "";
    return `${formatBytes(box.bytes)} (${formatShare(box.bytes, this.root.bytes)})${needless}`;
  }

  choose(box) {
    this.focus = box;
    this.draw();
    byId("flame").children[Flame.pathTo(box).length - 1].focus({ preventScroll: true });
    this.onChoose(this.describe(box), Flame.pathTo(box).flatMap(({ frame }) => frame ?? []));
  }

  /** `left` and `width` are parts of the whole. */
  buttonFor(box, row, left, width) {
    const name = box.frame ? describeFrame(box.frame) : box.label;
    const [band] = box.bands;
    return element(
      "button",
      {
        title: `${name}\n${this.describe(box)}`,
        className: name.toLowerCase().includes(this.search) ? "" : "faded",
        onclick: () => this.choose(box),
        style: {
          top: `${row * ROW_HEIGHT}px`,
          left: `${100 * left}%`,
          width: `${100 * width}%`,
          backgroundColor: box.bands.size === 1 ? band.colour : MIXED_COLOUR,
          backgroundSize: `${formatShare(box.needless, box.bytes)} 100%`,
        },
      },
      `${box.label} · ${formatBytes(box.bytes)}`,
    );
  }

  draw() {
    const callers = Flame.pathTo(this.focus.parent);
    const buttons = callers.map((box, row) => this.buttonFor(box, row, 0, 1));
    let rows = 0;
    const place = (box, row, left, width) => {
      if (width < NARROWEST_BOX) return;
      buttons.push(this.buttonFor(box, row, left, width));
      rows = Math.max(rows, row + 1);
      for (const child of [...box.children.values()].sort((a, b) => b.bytes - a.bytes)) {
        place(child, row + 1, left, child.bytes / this.focus.bytes);
        left += child.bytes / this.focus.bytes;
      }
    };
    place(this.focus, callers.length, 0, 1);
    byId("flame").replaceChildren(...buttons);
    byId("flame").style.height = `${rows * ROW_HEIGHT}px`;
  }
}
