// Each listed taxon with its size beside it. At all ranks they hang in their lineages.
import { group, max } from "d3-array";
import type { SelectedTaxon } from "../../api/types";
import { type Chart, DOWN, GREY, INK, LETTER_WIDTH, tip, UP } from "../../figures/chart";
import { foldAxis } from "../../figures/folds";
import { capitalised, taxaCount } from "../../text/format";
import { confidenceOf } from "../../text/words";
import { effectAxis, effectLabels, scopeSentence } from "./charts";
import { type Reading, strongest, waysOf } from "./reading";
import { foldName, inFolds, intervalNote, PEAK_NOTE, sizeOf, sizeTitle } from "./sizes";

const INDENT = 16;
const STEP = 19;
const LEAST_SIZE_WIDTH = 220;

export const isAllRanks = ({ result }: Reading) => result.taxa.some(({ members }) => members);

/** The clades that hold a taxon, from the lowest. */
export function ancestry({ result }: Reading) {
  const taxa = new Map(result.taxa.map((one) => [one.taxon, one]));
  const above = ({ parent }: SelectedTaxon): SelectedTaxon[] => {
    const clade = parent == null ? undefined : taxa.get(parent);
    return clade ? [clade, ...above(clade)] : [];
  };
  return above;
}

/** Each clade before those in it. `hangs` is the row of its parent. */
function inTreeOrder(reading: Reading, listed: SelectedTaxon[]) {
  const above = ancestry(reading);
  const nodes = [...new Set(listed.flatMap((one) => [one, ...above(one)]))];
  const children = group(
    nodes.toSorted((a, b) => a.label.localeCompare(b.label)),
    ({ parent }) => parent ?? null,
  );
  const rows: { one: SelectedTaxon; depth: number; hangs: number | null }[] = [];
  const visit = (parent: string | null, depth: number, hangs: number | null) => {
    for (const one of children.get(parent) ?? []) {
      visit(one.taxon, depth + 1, rows.push({ one, depth, hangs }) - 1);
    }
  };
  visit(null, 0, null);
  return rows;
}

function treeRows(
  reading: Reading,
  listed: SelectedTaxon[],
  { folded, nested }: Record<"folded" | "nested", boolean>,
) {
  const placed = nested
    ? inTreeOrder(reading, listed)
    : listed.map((one) => ({ one, depth: 0, hangs: null }));
  return placed.map(({ one, depth, hangs }, order) => {
    const { taxon, rank, members = [], parent, selected, direction, q } = one;
    const net = (value?: number | null) => (value == null ? null : value - (one.reference ?? 0));
    const sized = listed.includes(one);
    const [size, lower, upper] = !sized
      ? []
      : folded
        ? [one.log2_fold_change, one.log2_lower, one.log2_upper]
        : [one.effect, one.lower, one.upper].map(net);
    const { value, detail } = sizeOf(reading, one);
    return {
      ...{ taxon, parent, rank, selected, q, size, lower, upper, depth, hangs, order },
      name: reading.nameOf(taxon) + (rank && selected ? `: ${taxaCount(members.length)}` : ""),
      direction: direction ?? "none",
      fate: sized && size == null ? value.replace("†", "") : null,
      text: `${value} ${detail}`,
    };
  });
}

export function sizeTree(reading: Reading, limit: number): Chart[] {
  const nested = isAllRanks(reading) && reading.selected.length > 0;
  if (!nested && reading.times.length > 1) return [];
  const listed = strongest(reading, limit);
  const folded = inFolds(reading);
  const rows = treeRows(reading, listed, { folded, nested });
  const drawn = rows.map((row) => {
    const [x, y] = [6 + row.depth * INDENT, (row.order + 0.5) * STEP];
    return { ...row, x, y, stem: x - INDENT, top: ((row.hangs ?? 0) + 0.5) * STEP };
  });
  const pixels = (field: string) =>
    ({ field, type: "quantitative", scale: null, axis: null }) as const;
  const [x, y] = [pixels("x"), pixels("y")];
  const color = {
    field: "direction",
    type: "nominal" as const,
    scale: { domain: ["up", "down", "none"], range: [UP, DOWN, GREY] },
    legend: null,
  };
  const tooltip = [tip("name", "Taxon"), tip("text", sizeTitle(reading)), tip("q", "q", ".2~g")];
  const size = (field: string) => ({
    field,
    type: "quantitative" as const,
    title: `${folded ? foldName(reading) : effectAxis(reading)}, with its ${confidenceOf(reading.result)} interval`,
    axis: {
      grid: false,
      labelOverlap: true,
      ...(folded
        ? foldAxis(rows.flatMap(({ lower, upper }) => [lower, upper]))
        : effectLabels(reading)),
    },
  });
  const only = (filter: string) => [{ filter }];
  const branch = {
    transform: only("datum.depth > 0"),
    mark: { type: "rule", color: "#aab5b8" } as const,
  };
  const label = { type: "text", align: "left", dx: 10, fontSize: 11.5, cursor: "pointer" } as const;
  const names = { x, y, text: { field: "name" }, tooltip };
  const treeWidth = 20 + (max(drawn, (row) => row.x + row.name.length * LETTER_WIDTH) ?? 0);
  const height = rows.length * STEP;
  const sizeWidth = (width: number) =>
    Math.min(420, Math.max(LEAST_SIZE_WIDTH, width - treeWidth - 50));
  const stripes = (width: number) => ({
    transform: only("datum.order % 2 === 0"),
    mark: { type: "rule" as const, color: "#f3f6f5", strokeWidth: STEP, x: 0, x2: width },
    encoding: { y },
  });
  const ways = waysOf(reading) ?? { up: "rose", down: "fell" };
  return [
    {
      title: nested
        ? "Selected clades in their lineages"
        : `${capitalised(reading.noun)} ${reading.clock.when(reading.times[0] ?? 0)}`,
      caption:
        scopeSentence(reading, listed.length) +
        (nested
          ? " Only the lineages that lead to them are drawn. A clade's total moved, which need not hold of each member."
          : "") +
        ` ${PEAK_NOTE}${intervalNote(reading)}`,
      rows,
      key: [
        { mark: "dot", color: UP, text: `Selected: ${ways.up}` },
        { mark: "dot", color: DOWN, text: `Selected: ${ways.down}` },
        ...(rows.every(({ selected }) => selected)
          ? []
          : [
              {
                mark: "ring",
                color: GREY,
                text: nested ? "Holds a selected one" : "Not selected",
              } as const,
            ]),
      ],
      spec: (width) => ({
        data: { values: drawn },
        spacing: 0,
        hconcat: [
          {
            width: treeWidth,
            height,
            layer: [
              stripes(treeWidth),
              { ...branch, encoding: { x: pixels("stem"), y: pixels("top"), y2: { field: "y" } } },
              { ...branch, encoding: { x: pixels("stem"), x2: { field: "x" }, y } },
              {
                transform: only("!datum.selected"),
                mark: {
                  type: "point",
                  fill: "white",
                  color: GREY,
                  size: 30,
                  strokeWidth: 1.2,
                  opacity: 1,
                },
                encoding: { x, y },
              },
              {
                transform: only("!datum.selected"),
                mark: { ...label, color: GREY },
                encoding: names,
              },
              {
                transform: only("datum.selected"),
                mark: { type: "circle", size: 90, opacity: 1, cursor: "pointer" },
                encoding: { x, y, color, tooltip },
              },
              {
                transform: only("datum.selected"),
                mark: { ...label, color: INK, fontWeight: "bold" },
                encoding: names,
              },
            ],
          },
          {
            width: sizeWidth(width),
            height,
            layer: [
              stripes(sizeWidth(width)),
              {
                data: { values: [{ none: 0 }] },
                mark: { type: "rule", color: GREY },
                encoding: { x: size("none") },
              },
              {
                transform: only("isValid(datum.size)"),
                mark: { type: "rule", strokeWidth: 1.5 },
                encoding: { x: size("lower"), x2: { field: "upper" }, y, color },
              },
              {
                transform: only("isValid(datum.size)"),
                mark: { type: "circle", size: 50, opacity: 1, cursor: "pointer" },
                encoding: { x: size("size"), y, color, tooltip },
              },
              {
                transform: only("isValid(datum.fate)"),
                mark: { ...label, dx: 6, fontStyle: "italic" },
                encoding: { x: { datum: 0 }, y, color, text: { field: "fate" }, tooltip },
              },
            ],
          },
        ],
      }),
    },
  ];
}
