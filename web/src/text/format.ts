export const MISSING = "–";

const general = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const significant = new Intl.NumberFormat("en", {
  minimumSignificantDigits: 2,
  maximumSignificantDigits: 2,
});
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const list = new Intl.ListFormat("en-GB");
const moment = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

type Value = number | null | undefined;

const withMinus = (text: string) => text.replaceAll("-", "−");

export function number(value: Value): string {
  if (value == null) return MISSING;
  return withMinus((Math.abs(value) >= 1000 ? whole : general).format(value));
}

/** Up to two decimals, or two significant digits where decimals would show nothing. */
export function estimate(value: Value): string {
  if (value == null) return MISSING;
  const size = Math.abs(value);
  if (size >= 100) return withMinus(whole.format(value));
  if (size >= 10) return withMinus(value.toFixed(1));
  if (size >= 0.01 || size === 0) return withMinus(value.toFixed(2));
  return withMinus(size >= 1e-4 ? significant.format(value) : value.toExponential(1));
}

export const signed = (value: Value) => (value != null && value > 0 ? "+" : "") + estimate(value);

export const signedWhole = (value: Value) =>
  value == null ? MISSING : (value >= 0.5 ? "+" : "") + number(Math.round(value) || 0);

export function pValue(value: Value): string {
  if (value == null) return MISSING;
  return value >= 0.001 ? significant.format(value) : withMinus(value.toExponential(1));
}

export const percent = (share: Value) =>
  share == null ? MISSING : `${Number((share * 100).toFixed(share < 0.1 ? 1 : 0))}%`;

/** Two significant digits, or a whole number. */
export function ratio(value: Value): string {
  if (value == null) return MISSING;
  if (value >= 1e6 || (value > 0 && value < 1e-4))
    return withMinus(value.toExponential(1).replace("+", ""));
  return (value >= 100 ? whole : significant).format(value);
}

/** A taxon's share of a sample, which may be tiny. */
export const share = (value: Value) =>
  value == null ? MISSING : value === 0 ? "0" : `${ratio(value * 100)}%`;

export const count = (n: number, one: string, many = `${one}s`) =>
  `${number(n)} ${n === 1 ? one : many}`;

export const taxaCount = (n: number) => count(n, "taxon", "taxa");

export const joined = (items: string[]) => list.format(items);

export const dateTime = (iso: string) => moment.format(new Date(iso));

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export function bytes(size: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, size)) / 3));
  const value = Number((size / 1000 ** power).toPrecision(3));
  return `${value} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

export function duration(seconds: number): string {
  if (seconds < 1) return "under 1 s";
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}
