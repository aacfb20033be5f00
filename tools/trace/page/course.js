// Replays one device's memory. Course.h describes the data.

// All but the last are Paul Tol's light colours, which colour-blind readers can tell apart.
const COLOURS = ["#ee8866", "#77aadd", "#eedd88", "#44bb99", "#ffaabb", "#99ddff", "#bbcc33", "#bb99dd"];
const OTHER_COLOUR = "#bfc4cc";

function runningSums(differences) {
  let sum = 0;
  return Float64Array.from(differences, (difference) => (sum += difference));
}

class Course {
  constructor(view, stacks) {
    this.view = view;
    this.length = view.points.length;
    this.events = runningSums(view.events);
    this.micros = runningSums(view.micros);
    const lines = new Map();
    this.sites = view.sites.map(([node, frame, operator, isFaulty]) => {
      if (!lines.has(frame)) lines.set(frame, { frame: stacks.frames[frame], live: 0, highest: 0, movement: 0 });
      const line = lines.get(frame);
      line.isFaulty ||= isFaulty;
      return { node, operator, line };
    });
    this.chooseBands([...lines.values()]);
    this.fillBands();
  }

  /** Calls `change(site, isNeedless, bytes)` for what happens at a point. */
  replay(point, change) {
    const list = this.view.changes[this.view.points[point]];
    for (let at = 0; at < list.length; at += 2) change(list[at] >> 1, list[at] & 1, list[at + 1]);
  }

  chooseBands(lines) {
    const follow = (site, isNeedless, bytes) => {
      if (isNeedless) return;
      const { line } = this.sites[site];
      line.highest = Math.max(line.highest, (line.live += bytes));
      line.movement += Math.abs(bytes);
    };
    for (let point = 0; point < this.length; point++) this.replay(point, follow);

    const makeBand = (name, colour) => ({
      name,
      colour,
      live: new Float32Array(this.length),
      needless: new Float32Array(this.length),
      sums: [0, 0],
    });
    lines.sort((a, b) => b.isFaulty - a.isFaulty || b.highest - a.highest);
    const named = lines.splice(0, COLOURS.length);
    named.forEach((line, index) => (line.band = makeBand(line.frame.shortPlace, COLOURS[index])));
    // A band is hard to read on top of a restless one, so the faulty and the calm go first.
    named.sort((a, b) => b.isFaulty - a.isFaulty || a.movement - b.movement);
    const others = makeBand("other lines", OTHER_COLOUR);
    for (const line of lines) line.band = others;
    this.bands = [...named.map((line) => line.band), others];
  }

  fillBands() {
    this.total = new Float64Array(this.length);
    // It is NaN where uses were not watched.
    this.floor = new Float64Array(this.length).fill(NaN);
    const [first, last] = this.view.watched ?? [Infinity];
    const follow = (site, isNeedless, bytes) => (this.sites[site].line.band.sums[isNeedless] += bytes);
    for (let point = 0; point < this.length; point++) {
      this.replay(point, follow);
      let [total, needless] = [0, 0];
      for (const band of this.bands) {
        total += band.live[point] = band.sums[0];
        needless += band.needless[point] = band.sums[1];
      }
      this.total[point] = total;
      if (point >= first && point <= last) this.floor[point] = total - needless;
    }
  }

  /** The sites that hold memory at a point, the largest first. */
  holdingsAt(last) {
    const sums = this.sites.map(() => [0, 0]);
    const follow = (site, isNeedless, bytes) => (sums[site][isNeedless] += bytes);
    for (let point = 0; point <= last; point++) this.replay(point, follow);
    return sums
      .map(([bytes, needless], index) => ({ ...this.sites[index], bytes, needless }))
      .filter((holding) => holding.bytes > 0)
      .sort((a, b) => b.bytes - a.bytes);
  }

  /** The point that holds at a place on the axis "events" or "micros". */
  pointAt(axis, place) {
    return Math.max(countUpTo(this[axis], place) - 1, 0);
  }

  /** An index into the view's steps, which is past their end after the last. */
  stepOf(point) {
    return countUpTo(this.view.steps.events, this.events[point]);
  }

  /** As in "in step 3, after 1.2 s". */
  describe(point) {
    const time = `after ${formatMicros(this.micros[point])}`;
    const { numbers } = this.view.steps;
    if (!numbers.length) return time;
    const step = this.stepOf(point);
    if (step === numbers.length) return `past step ${numbers.at(-1)}, ${time}`;
    const [first, last] = [(numbers[step - 1] ?? 0) + 1, numbers[step]];
    return `in ${first < last ? `steps ${first} to ${last}` : `step ${last}`}, ${time}`;
  }
}
