import { CATEGORIES, GREY, TEAL } from "../figures/chart";
import { naturalOrder } from "./exposure";

const UNEXPOSED = "Not exposed";
const UNKNOWN = "Exposure unknown";

/** An arm may follow the level of a covariate. */
export const armName = (group: string) =>
  group.replace(/(?<=^|; )(none|unknown)$/, (arm) => (arm === "none" ? UNEXPOSED : UNKNOWN));

/** The colour channel for rows with a `group`. Controls are grey in every figure. */
export function groupColour(rows: { group: string }[]) {
  const greys: Record<string, string> = { [UNEXPOSED]: GREY, [UNKNOWN]: "#c3cccf" };
  const all = [...new Set(rows.map(({ group }) => group))].sort(naturalOrder);
  const plain = all.filter((group) => Object.hasOwn(greys, group));
  const arms = all.filter((group) => !plain.includes(group));
  return {
    field: "group",
    type: "nominal" as const,
    title: null,
    scale: {
      domain: [...arms, ...plain],
      range: [
        ...arms.map((_, index) => CATEGORIES[index % CATEGORIES.length] ?? TEAL),
        ...plain.map((group) => greys[group] ?? GREY),
      ],
    },
    legend: all.length > 1 ? { symbolType: "circle", columns: 5 } : null,
  };
}
