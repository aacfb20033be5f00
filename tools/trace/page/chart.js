// Draws a course as stacked bands, and lets the reader zoom and pick a moment.

const MARGIN = { left: 74, right: 14, top: 34, bottom: 26 };
const NARROWEST_SPAN = 8;

/** The least of 1, 2, 5, 10, 20 and so on that is at least `least`. */
function roundStride(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return [1, 2, 5, 10].map((factor) => factor * power).find((stride) => stride >= least);
}

const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** Clears a canvas, and returns a context that measures in CSS pixels. */
function prepareCanvas(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  return context;
}

function hatchPattern(context) {
  const tile = element("canvas", { width: 6, height: 6 });
  const pen = tile.getContext("2d");
  for (let x = 0; x < 6; x++)
    for (let y = 0; y < 6; y++) {
      pen.fillStyle = (x + y) % 6 < 3 ? "#fffa" : "#fff3";
      pen.fillRect(x, y, 1, 1);
    }
  return context.createPattern(tile, "repeat");
}

class Chart {
  /** `onPick` gets a point, and `onMark` the number of a finding. */
  constructor(onPick, onMark) {
    Object.assign(this, { onPick, onMark, axis: "events" });
    this.canvas = byId("chart");
    this.overview = byId("overview");
    this.tooltip = byId("tooltip");
    this.listenToPointer();
    this.listenToKeys();
    new ResizeObserver(() => this.course && this.draw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.course && this.draw();
  }

  show(course) {
    this.course = course;
    this.moment = course.view.peakPoint;
    this.chosenBand = null;
    this.zoomOut();
  }

  get places() {
    return this.course[this.axis];
  }

  /** The last point needs some width too. */
  get extent() {
    const [first, last] = [this.places[0], this.places.at(-1)];
    return [first, last + Math.max((last - first) / 200, 1)];
  }

  get width() {
    return Math.max(this.canvas.clientWidth - MARGIN.left - MARGIN.right, 1);
  }

  x(place) {
    return MARGIN.left + (this.width * (place - this.from)) / (this.to - this.from);
  }

  y(bytes) {
    const bottom = this.canvas.clientHeight - MARGIN.bottom;
    return bottom - ((bottom - MARGIN.top) * bytes) / this.ceiling;
  }

  placeAt(x, [from, to] = [this.from, this.to]) {
    return from + ((to - from) * clamp(x - MARGIN.left, 0, this.width)) / this.width;
  }

  zoom(from, to) {
    const [first, last] = this.extent;
    const span = Math.min(Math.max(to - from, NARROWEST_SPAN), last - first);
    this.from = clamp((from + to - span) / 2, first, last - span);
    this.to = this.from + span;
    byId("zoom-out").disabled = span === last - first;
    this.draw();
  }

  zoomOut() {
    this.zoom(...this.extent);
  }

  zoomBy(factor, centre) {
    this.zoom(centre + (this.from - centre) * factor, centre + (this.to - centre) * factor);
  }

  /** Shows about two steps, or a twentieth of a run that has too few. */
  zoomTo(point) {
    const { events, view } = this.course;
    const all = events.at(-1) - events[0];
    const reach = Math.min(all / (view.steps.numbers.at(-1) ?? 40), all / 6);
    const around = [-reach, reach].map((offset) => this.course.pointAt("events", events[point] + offset));
    this.zoom(this.places[around[0]], this.places[around[1]] + 1);
  }

  /** Keeps the same points in view. */
  setAxis(axis) {
    const isWhole = byId("zoom-out").disabled;
    const ends = [this.from, this.to].map((place) => this.course.pointAt(this.axis, place));
    this.axis = axis;
    if (isWhole) this.zoomOut();
    else this.zoom(this.places[ends[0]], this.places[ends[1]]);
  }

  /** Brings the point into view if it is outside. */
  setMoment(point) {
    this.moment = point;
    const place = this.places[point];
    const shift = place < this.from || place > this.to ? place - (this.from + this.to) / 2 : 0;
    this.zoom(this.from + shift, this.to + shift);
  }

  /** Each column of pixels shows its highest point, so that no peak gets lost. */
  columnsOf(from, to) {
    const { total, floor, length } = this.course;
    const { places, width } = this;
    const columns = [];
    let point = this.course.pointAt(this.axis, from);
    for (let column = 1; column <= width; column++) {
      const end = from + ((to - from) * column) / width;
      const highest = { point, floor: floor[point] };
      while (point + 1 < length && places[point + 1] < end) {
        if (total[++point] > total[highest.point]) highest.point = point;
        if (floor[point] > highest.floor || isNaN(highest.floor)) highest.floor = floor[point];
      }
      columns.push(highest);
    }
    return columns;
  }

  draw() {
    this.columns = this.columnsOf(this.from, this.to);
    this.ceiling = Math.max(1, ...this.columns.map(({ point }) => this.course.total[point]));
    const context = prepareCanvas(this.canvas);
    this.drawBands(context);
    this.drawBytesAxis(context);
    this.drawPlacesAxis(context);
    this.drawFloor(context);
    this.drawMarks(context);
    this.drawOverview();
  }

  /** Fills between two heights, which are given for each column. */
  fillBetween(context, style, lows, highs) {
    context.beginPath();
    highs.forEach((bytes, column) => {
      context.lineTo(MARGIN.left + column, this.y(bytes));
      context.lineTo(MARGIN.left + column + 1, this.y(bytes));
    });
    for (let column = lows.length; column-- > 0; ) {
      context.lineTo(MARGIN.left + column + 1, this.y(lows[column]));
      context.lineTo(MARGIN.left + column, this.y(lows[column]));
    }
    context.fillStyle = style;
    context.fill();
  }

  drawBands(context) {
    const hatch = hatchPattern(context);
    let lows = this.columns.map(() => 0);
    for (const band of this.course.bands) {
      const highs = this.columns.map(({ point }, column) => lows[column] + band.live[point]);
      const needed = this.columns.map(({ point }, column) => highs[column] - band.needless[point]);
      context.globalAlpha = this.chosenBand && band !== this.chosenBand ? 0.3 : 1;
      this.fillBetween(context, band.colour, lows, highs);
      this.fillBetween(context, hatch, needed, highs);
      lows = highs;
    }
    context.globalAlpha = 1;
  }

  line(context, colour, [x1, y1], [x2, y2], dashes = []) {
    context.strokeStyle = themeColour(colour);
    context.setLineDash(dashes);
    context.beginPath();
    context.moveTo(Math.floor(x1) + 0.5, Math.floor(y1) + 0.5);
    context.lineTo(Math.floor(x2) + 0.5, Math.floor(y2) + 0.5);
    context.stroke();
    context.setLineDash([]);
  }

  text(context, colour, align, words, x, y) {
    context.fillStyle = themeColour(colour);
    context.textAlign = align;
    context.fillText(words, x, y);
  }

  drawBytesAxis(context) {
    const stride = 2 ** Math.ceil(Math.log2(Math.max(this.ceiling / 6, 1)));
    for (let bytes = 0; bytes <= this.ceiling; bytes += stride) {
      const y = this.y(bytes);
      this.line(context, "rule", [MARGIN.left, y], [MARGIN.left + this.width, y]);
      this.text(context, "dim", "right", formatBytes(bytes), MARGIN.left - 6, y + 4);
    }
  }

  /** Pairs of a place and its label, which may be too close to be all shown. */
  ticks() {
    const { numbers, events } = this.course.view.steps;
    const count = this.width / 110;
    if (this.axis === "events" && numbers.length) {
      const all = numbers.map((number, index) => [events[index], number]);
      const inView = all.filter(([place]) => place >= this.from && place <= this.to);
      const stride = roundStride((inView.at(-1)?.[1] - inView[0]?.[1]) / count / 2 || 1);
      // Checkpoints lie at odd steps, and the first after each round number serves.
      const group = (index) => Math.floor((inView[index]?.[1] ?? inView[0][1] - 1) / stride);
      return inView
        .filter((_, index) => group(index) !== group(index - 1))
        .map(([place, number], index) => [place, index ? String(number) : `step ${number}`]);
    }
    const stride = roundStride((this.to - this.from) / count);
    const ticks = [];
    for (let place = Math.ceil(this.from / stride) * stride; place <= this.to; place += stride)
      ticks.push([place, this.axis === "micros" ? formatMicros(place, stride) : place.toLocaleString("en")]);
    return ticks;
  }

  drawPlacesAxis(context) {
    let free = 0;
    for (const [place, label] of this.ticks()) {
      const x = this.x(place);
      const half = context.measureText(label).width / 2;
      if (x - half < free) continue;
      free = x + half + 12;
      this.line(context, "rule", [x, MARGIN.top], [x, this.y(0) + 5]);
      const centre = Math.min(x, this.canvas.clientWidth - half);
      this.text(context, "dim", "center", label, centre, this.y(0) + 18);
    }
  }

  drawFloor(context) {
    context.beginPath();
    this.columns.forEach(({ floor }, column) => {
      if (isNaN(floor)) return;
      const start = isNaN(this.columns[column - 1]?.floor) ? "moveTo" : "lineTo";
      context[start](MARGIN.left + column, this.y(floor));
      context.lineTo(MARGIN.left + column + 1, this.y(floor));
    });
    Object.assign(context, { strokeStyle: "#1b1f24", lineWidth: 1.25, lineJoin: "round" });
    context.stroke();
    context.lineWidth = 1;

    const { floorBytes } = this.course.view;
    const [left, right] = ["findIndex", "findLastIndex"].map(
      (find) => MARGIN.left + this.columns[find](({ floor }) => !isNaN(floor)),
    );
    if (left < MARGIN.left || floorBytes > this.ceiling) return;
    const y = this.y(floorBytes);
    const label = `floor ${formatBytes(floorBytes)}`;
    this.line(context, "paper", [left, y], [right, y]);
    this.line(context, "ink", [left, y], [right, y], [5, 4]);
    const width = context.measureText(label).width + 8;
    const x = Math.min(left + 4, MARGIN.left + this.width - width);
    context.fillStyle = themeColour("paper");
    context.fillRect(x, y - 8, width, 17);
    this.text(context, "ink", "left", label, x + 4, y + 5);
  }

  /** The chosen moment, the peak, and a badge for each finding. */
  drawMarks(context) {
    const { peakPoint, peakBytes, marks } = this.course.view;
    const xOf = (point) => this.x(this.places[point]);
    const isInView = (point) => this.places[point] >= this.from && this.places[point] <= this.to;
    if (isInView(this.moment))
      this.line(context, "accent", [xOf(this.moment), MARGIN.top], [xOf(this.moment), this.y(0)]);
    if (isInView(peakPoint)) {
      const x = xOf(peakPoint);
      const side = x > MARGIN.left + this.width / 2 ? -1 : 1;
      const label = `peak ${formatBytes(peakBytes)}`;
      context.fillStyle = themeColour("ink");
      context.fill(new Path2D(`M${x} ${MARGIN.top}l-4 -7h8z`));
      this.text(context, "ink", side < 0 ? "right" : "left", label, x + 8 * side, MARGIN.top - 3);
    }

    let free = Infinity;
    this.badges = marks
      .filter(([, point]) => isInView(point))
      .sort((a, b) => b[1] - a[1] || b[0] - a[0])
      .map(([finding, point]) => {
        free = Math.min(xOf(point), free - 19);
        context.fillStyle = themeColour("bad");
        context.beginPath();
        context.arc(free, 10, 8.5, 0, 2 * Math.PI);
        context.fill();
        this.text(context, "paper", "center", String(finding + 1), free, 14);
        return { finding, x: free };
      });
  }

  drawOverview() {
    const context = prepareCanvas(this.overview);
    const height = this.overview.clientHeight;
    const [first, last] = this.extent;
    context.fillStyle = OTHER_COLOUR;
    this.columnsOf(first, last).forEach(({ point }, column) => {
      const share = this.course.total[point] / Math.max(this.course.view.peakBytes, 1);
      context.fillRect(MARGIN.left + column, height, 1, -share * (height - 4));
    });
    const scale = this.width / (last - first);
    const window = [MARGIN.left + (this.from - first) * scale, 1, (this.to - this.from) * scale, height - 2];
    context.strokeStyle = themeColour("accent");
    context.strokeRect(...window);
  }

  columnAt(x) {
    return this.columns[clamp(Math.floor(x - MARGIN.left), 0, this.columns.length - 1)];
  }

  showTooltip(x) {
    const { point } = this.columnAt(x);
    const { total, floor, bands } = this.course;
    const pause = this.course.view.steps.pauses[this.course.stepOf(point)];
    const row = (bytes, ...name) =>
      element("tr", {}, element("td", { className: "number" }, formatBytes(bytes)), element("td", {}, ...name));
    const rows = bands
      .filter((band) => band.live[point] > 0)
      .map((band) => row(band.live[point], swatch(band.colour), band.name));
    this.tooltip.replaceChildren(
      element("b", {}, `${formatBytes(total[point])} live`),
      isNaN(floor[point]) ? "" : `, ${formatBytes(floor[point])} needed`,
      element("div", { className: "dim" }, this.course.describe(point)),
      pause ? element("div", { className: "dim" }, `The collector paused this step for ${formatMicros(pause)}.`) : "",
      element("table", {}, ...rows.reverse()),
    );
    const rest = this.canvas.clientWidth - x;
    const side = x < rest ? { left: `${x + 16}px`, right: "" } : { left: "", right: `${rest + 16}px` };
    Object.assign(this.tooltip.style, side);
    this.tooltip.hidden = false;
  }

  showSelection(from, to) {
    this.draw();
    const context = this.canvas.getContext("2d");
    context.fillStyle = "#3b82f644";
    context.fillRect(from, MARGIN.top, to - from, this.y(0) - MARGIN.top);
  }

  click(x, y) {
    const badge = y < 20 && this.badges.find((each) => Math.abs(each.x - x) < 10);
    if (badge) this.onMark(badge.finding);
    else this.onPick(this.columnAt(x).point);
  }

  listenToPointer() {
    const { canvas, overview } = this;
    let start = null;
    const isDrag = (event) => start !== null && Math.abs(event.offsetX - start) > 4;
    canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      start = event.offsetX;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      this.showTooltip(event.offsetX);
      if (isDrag(event)) this.showSelection(start, event.offsetX);
    };
    canvas.onpointerup = (event) => {
      const ends = [start, event.offsetX].sort((a, b) => a - b);
      if (isDrag(event)) this.zoom(...ends.map((x) => this.placeAt(x)));
      else if (start !== null) this.click(event.offsetX, event.offsetY);
      start = null;
      this.tooltip.hidden = true;
    };
    canvas.onpointerleave = canvas.onpointercancel = () => {
      start = null;
      this.tooltip.hidden = true;
    };
    canvas.ondblclick = () => this.zoomOut();
    // The wheel alone goes on scrolling the page.
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(1.005 ** clamp(event.deltaY, -100, 100), this.placeAt(event.offsetX));
    };

    overview.onpointerdown = overview.onpointermove = (event) => {
      if (event.buttons !== 1) return;
      overview.setPointerCapture(event.pointerId);
      const centre = this.placeAt(event.offsetX, this.extent);
      const half = (this.to - this.from) / 2;
      this.zoom(centre - half, centre + half);
    };
  }

  listenToKeys() {
    const move = (by) => this.onPick(clamp(this.moment + by, 0, this.course.length - 1));
    const zoomBy = (factor) => this.zoomBy(factor, clamp(this.places[this.moment], this.from, this.to));
    const actions = {
      ArrowLeft: () => move(-1),
      ArrowRight: () => move(1),
      "+": () => zoomBy(0.5),
      "=": () => zoomBy(0.5),
      "-": () => zoomBy(2),
      Escape: () => this.zoomOut(),
    };
    this.canvas.onkeydown = (event) => {
      if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      actions[event.key]();
    };
  }
}
