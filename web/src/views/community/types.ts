import type { Api } from "../../api/types";

export type Community = Api["CommunityResult"];
export type Outcome = Community["outcomes"][number];
export type Composition = Community["compositions"][number];

/** A continuous input has none. */
export const hasStart = ({ samples }: Community) =>
  samples.some(({ since_start }) => since_start != null);
