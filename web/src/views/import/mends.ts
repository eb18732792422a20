// The changes of settings that mend a fault in one click.
import { withValueAt } from "../../api/specs";
import type { Fault } from "../../api/types";
import { remedyName } from "../../text/remedies";
import { choicesAt, settingAt } from "../../text/settings";
import type { Settings } from "./settings";

export interface Mend {
  label: string;
  /** The settings afterwards. */
  settings: Settings;
  /** It only brings up fields, which the user must fill in. */
  asks?: true;
}

/** Their choices are keys that each need a value, for which the form has fields. */
const KEYED = ["time_map", "period_starts", "interventions[].sequences"];

export function mendsFor(fault: Fault, settings: Settings): Mend[] {
  const { code, field = "", column, remedies = [] } = fault;
  // The form holds this version's settings, so sending them to the latest would undo it unasked.
  if (code === "not_latest") {
    return [
      { label: "Revise this version anyway", settings: { ...settings, discard_later: true } },
    ];
  }
  if (code === "arm_without_start") {
    const sequences = field.replace(/after$/, "sequences");
    return [
      { label: "It is an arm", settings: withValueAt(settings, field, ""), asks: true },
      { label: "It is a sequence", settings: withValueAt(settings, sequences, {}), asks: true },
    ];
  }
  if (KEYED.includes(settingAt(field))) return [];
  const named = Object.keys(choicesAt(field) ?? {}).map((value) => ({ field, value }));
  return (remedies.length > 0 ? remedies : named).map((remedy) => ({
    label: remedyName(remedy, column),
    settings: withValueAt(settings, remedy.field, remedy.value),
  }));
}

/** The keys for which a fault asks values. */
export const askedKeys = (faults: Fault[], field: string) =>
  faults.flatMap((fault) => (fault.field === field ? (fault.choices ?? []) : []));
