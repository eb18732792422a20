import type { Api } from "../../api/types";
import type { Clock } from "../../figures/clock";

export type Community = Api["CommunityResult"];
export type Outcome = Community["outcomes"][number];
export type Composition = Community["compositions"][number];

export type Distance = Api["Distance"];

export const DISTANCES: Record<Distance, string> = {
  bray_curtis: "Bray–Curtis",
  jaccard: "Jaccard",
  aitchison: "Aitchison",
  unifrac: "UniFrac",
  weighted_unifrac: "Weighted UniFrac",
};

export const distanceName = ({ distance = "bray_curtis" }: Community) => DISTANCES[distance];

export const timeOf = (clock: Clock, { time, since_start }: Community["samples"][number]) =>
  clock.shared ? time : (since_start ?? time);

/** A continuous input has none. */
export const hasStart = ({ samples }: Community) =>
  samples.some(({ since_start }) => since_start != null);
