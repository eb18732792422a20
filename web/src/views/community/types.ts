import type { Api } from "../../api/types";

export type Community = Api["CommunityResult"];
export type Outcome = Community["outcomes"][number];
export type Composition = Community["compositions"][number];
