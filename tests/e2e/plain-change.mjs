// The change from baseline, less that of the controls, worked out from a study's files alone.

const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => sum(values) / values.length;
const meanRow = (rows) => rows[0].map((_, j) => mean(rows.map((row) => row[j])));
const subtract = (left, right) => left.map((value, j) => value - right[j]);

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The median ratio of a sample's positive counts to their taxa's geometric means. */
function sizeFactors(table) {
  const centres = meanRow(table.map((row) => row.map((count) => Math.log(count || 1))));
  const logRatios = (row) => row.flatMap((count, j) => (count ? Math.log(count) - centres[j] : []));
  return table.map((row) => Math.exp(median(logRatios(row))));
}

/** The samples, each with `values` of these taxa on a result's scale. */
export function onScale({ taxa, samples }, kept, scale) {
  const totals = samples.map(({ counts }) => sum(counts));
  // Where there are no reads, the usual smallest amount stands for one; shares get 10,000 at least.
  const isCounts = samples.every(({ counts }) => counts.every(Number.isInteger));
  const smallest = median(samples.map(({ counts }) => Math.min(...counts.filter(Boolean))));
  const read = isCounts
    ? 1
    : Math.min(smallest, scale === "asinh" ? Infinity : median(totals) / 1e4);
  const columns = kept.map((taxon) => taxa.indexOf(taxon));
  const table = samples.map(({ counts }) => columns.map((j) => counts[j] / read));
  const sizes = {
    size_factor_asinh: () => sizeFactors(table),
    share_asinh: () => totals,
    asinh: () => totals.map(() => 1),
  }[scale]();
  const usual = Math.exp(mean(sizes.map(Math.log)));
  return samples.map((sample, i) => ({
    ...sample,
    values: table[i].map((count) => Math.asinh((count * usual) / sizes[i])),
  }));
}

/**
 * By taxon, the mean change in a group, `time` after the start; or null with under three subjects.
 * The group is the subjects with a sample that passes `has`. Their baseline is all up to the start.
 */
function meanChange(samples, has, start, time) {
  const changes = [...new Set(samples.filter(has).map(({ subject }) => subject))].flatMap(
    (subject) => {
      const own = (when) =>
        samples
          .filter((row) => row.subject === subject && when(row.time))
          .map(({ values }) => values);
      const [before, after] = [own((day) => day <= start), own((day) => day === start + time)];
      return before.length && after.length ? [subtract(meanRow(after), meanRow(before))] : [];
    },
  );
  return changes.length >= 3 ? meanRow(changes) : null;
}

/** The same for the exposed, less that of the controls if there are any. */
export function plainChange(samples, { start, exposed, controls }, time) {
  const change = meanChange(samples, exposed, start, time);
  if (!controls) return change;
  const drift = meanChange(samples, controls, start, time);
  return change && drift && subtract(change, drift);
}

/** Of pairs [x, y]: their correlation, and the slope of y on x. */
export function agreement(pairs) {
  const centre = meanRow(pairs);
  const product = (a, b) => sum(pairs.map((pair) => (pair[a] - centre[a]) * (pair[b] - centre[b])));
  return {
    correlation: product(0, 1) / Math.sqrt(product(0, 0) * product(1, 1)),
    slope: product(0, 1) / product(0, 0),
  };
}
