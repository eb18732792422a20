import type { Api } from "../../api/types";

export type Host = Api["HostResult"];
export type Measurement = Host["outcomes"][number];
export type Association = Host["associations"][number];

/** Those that moved first, then by p-value. */
export const surestFirst = ({ outcomes }: Host) =>
  outcomes.toSorted((a, b) => Number(b.selected) - Number(a.selected) || (a.p ?? 2) - (b.p ?? 2));

/** The request for one measurement's values, or for one pair's points. */
export const narrowed = (path: string, measurement: string, taxon?: string) => ({
  path: `${path}&${new URLSearchParams({ measurement, ...(taxon !== undefined && { taxon }) })}`,
});
