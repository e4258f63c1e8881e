// Numbers as the terminal's report writes them.

function scaled(value, prefixes, unit) {
  let step = 0;
  for (; value >= 999.5 && step + 1 < prefixes.length; ++step) value /= 1000;
  const digits = step === 0 && Number.isInteger(value) ? value : value >= 999.5 ? value.toFixed(0) : value.toPrecision(3);
  return `${digits} ${prefixes[step]}${unit}`.trim();
}

const formatTime = (nanoseconds) => scaled(Math.round(nanoseconds), ["n", "µ", "m", ""], "s");
const formatQuantity = (value, unit = "") => scaled(Math.round(value), ["", "k", "M", "G", "T", "P"], unit);
const formatRate = (bytes, nanoseconds) => formatQuantity((bytes / Math.max(nanoseconds, 1)) * 1e9, "B/s");
const formatCount = (count) => count.toLocaleString("en");
const formatShare = (share) => `${Math.round(share * 100)}%`;

const sum = (values) => values.reduce((total, value) => total + value, 0);
const range = (count) => Array.from({ length: count }, (_, index) => index);
