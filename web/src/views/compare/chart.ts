import { sum } from "d3-array";
import { type Chart, fitted, INK, LETTER_WIDTH, nameAxis, tip } from "../../figures/chart";
import { number, taxaCount } from "../../text/format";
import { distinctNames } from "../../text/taxa";
import { untestedKey } from "../select/charts";
import { shading } from "../select/heatmap";
import { peakOf } from "../select/reading";
import { beyondReference, inFolds, sizeOf } from "../select/sizes";
import type { Comparison } from "./comparison";

const NEAREST_TAXA = 8;
const NAMES_WIDTH = 330;
const WIDEST_COLUMN = 110;

/** The surest taxa, those that rose in most arms at the top and those that fell at the bottom. */
function shownTaxa({ result, selected, arms }: Comparison, limit: number) {
  if (selected.length === 0) {
    return result.taxa.toSorted((a, b) => (a.p ?? 1) - (b.p ?? 1)).slice(0, NEAREST_TAXA);
  }
  const lean = (taxon: string) =>
    sum(arms, ({ taxa }) => ({ up: 1, down: -1, none: 0 })[taxa.get(taxon)?.direction ?? "none"]);
  return selected.slice(0, limit).sort((a, b) => lean(b.taxon) - lean(a.taxon));
}

export function armsHeatmap(comparison: Comparison, limit: number): Chart[] {
  const { result, arms, selected } = comparison;
  const lead = arms.find(({ reading }) => inFolds(reading)) ?? arms[0];
  if (!lead) return [];
  const taxa = shownTaxa(comparison, limit);
  const nameOf = distinctNames(result.taxa);
  const rows = taxa.flatMap(({ taxon }, order) =>
    arms.map(({ name: arm, reading, taxa: own }) => {
      const one = own.get(taxon);
      return {
        taxon,
        name: nameOf(taxon),
        order,
        arm,
        time: one && peakOf(reading, one),
        log2_fold_change: one?.log2_fold_change,
        beyond_reference: one ? beyondReference(one) : null,
        size: one ? Object.values(sizeOf(reading, one)).join(" ") : "not tested",
        p: one?.p ?? null,
        q: one?.q,
        selected: one?.selected ?? false,
      };
    }),
  );
  const folded = inFolds(lead.reading);
  const { cells, layers } = shading(lead.reading, rows, folded);
  const names = nameAxis(cells, taxa.length > 30 ? 15 : 20);
  const longest = Math.max(...arms.map(({ name }) => name.length)) * LETTER_WIDTH;
  const rough =
    folded && rows.some((row) => row.beyond_reference !== null && row.log2_fold_change == null);
  const scope =
    selected.length === 0
      ? `No taxon was selected; these ${taxa.length} have the smallest p-values.`
      : taxa.length < selected.length
        ? `The ${number(taxa.length)} surest of ${taxaCount(selected.length)} selected.`
        : "All selected taxa.";
  return [
    {
      title: "Taxa by arm",
      caption:
        `${scope} Each cell is the arm against the control, at the taxon's peak in that arm. A cell without a ring may be chance, ` +
        "and a ring in one arm but not another does not show that the two differ." +
        (rough
          ? " Where a taxon comes or goes, its colour gives the direction and a rough size only."
          : ""),
      rows,
      key: [
        { mark: "ring", color: INK, text: `Selected in that arm (q = ${result.fdr})` },
        ...untestedKey(rows),
      ],
      spec: (width) => {
        const whole = Math.min(width, NAMES_WIDTH + WIDEST_COLUMN * arms.length);
        const slanted = longest > (whole - NAMES_WIDTH) / arms.length;
        const x = {
          field: "arm",
          type: "nominal" as const,
          title: null,
          scale: { domain: arms.map(({ name }) => name) },
          axis: {
            orient: "top",
            ticks: false,
            domain: false,
            labelPadding: 6,
            ...(slanted && ({ labelAngle: -35, labelAlign: "left" } as const)),
          } as const,
        };
        const tooltip = [
          tip("name", "Taxon"),
          tip("arm", "Arm"),
          tip("size", "Size"),
          tip("q", "q", ".2~g"),
        ];
        return {
          ...fitted(whole, taxa.length * names.step),
          padding: { left: 6, top: 6, bottom: 6, right: slanted ? 50 : 6 },
          data: { values: cells.map(names.broken) },
          layer: layers({ x, y: names.y, tooltip }),
        };
      },
    },
  ];
}
