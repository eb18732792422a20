// How the import form takes a fault's remedies.
import type { Fault, Remedy } from "../../api/types";
import { settingAt } from "../../text/settings";

/** Their texts are keys that each need a value, for which the form has fields. */
const KEYED = ["time_map", "period_starts", "interventions[].sequences"];

export const isKey = ({ field, value }: Remedy) =>
  KEYED.includes(settingAt(field)) && typeof value === "string";

/** What stands in for a remedy's value where it only brings up fields that the user must fill in. */
export const BLANKS: Record<string, unknown> = {
  "interventions[].after": "",
  "interventions[].sequences": {},
};

/** The keys for which a fault asks values. */
export const askedKeys = (faults: Fault[], field: string) =>
  faults.flatMap((fault) => (fault.field === field ? (fault.choices ?? []) : []));
