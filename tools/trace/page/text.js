// Makes elements and words. Whatever comes from the run enters the page here, as text.

const byId = (id) => document.getElementById(id);

/** Strings among the children become text nodes, and false ones are left out. */
function element(tag, properties, ...children) {
  const { style, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  Object.assign(made.style, style);
  made.append(...children.filter(Boolean));
  return made;
}

const swatch = (colour) => element("span", { className: "swatch", style: { background: colour } });

// It rounds as the report's own texts do.
const TENTHS = new Intl.NumberFormat("en", {
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
  roundingMode: "halfEven",
  useGrouping: false,
});

function formatBytes(bytes) {
  if (bytes < 1024) return `${Math.round(bytes)} B`;
  let unit = 0;
  for (bytes /= 1024; bytes >= 1023.95; bytes /= 1024) unit++;
  return `${TENTHS.format(bytes)} ${"KMGTPE"[unit]}iB`;
}

/** It has the digits to tell apart times that differ by `resolution`. */
function formatMicros(micros, resolution = micros / 100) {
  const [unit, size] = micros >= 7200e6 ? ["h", 3600e6] : micros >= 1e6 ? ["s", 1e6] : ["ms", 1e3];
  const digits = Math.ceil(-Math.log10(Math.max(resolution, 1) / size));
  return `${(micros / size).toFixed(Math.max(digits, 0))} ${unit}`;
}

const formatShare = (part, whole) => `${whole ? Math.round((100 * part) / whole) : 0}%`;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** How many of the ascending values are at most `limit`. */
function countUpTo(values, limit) {
  let low = 0;
  for (let high = values.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (values[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
