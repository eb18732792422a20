import type { Notice } from "../api/types";
import { settingName } from "./settings";

/** Bookkeeping, which may be folded away. Any other notice stands beside the finding. */
const ROUTINE = [
  "taxa_filtered",
  "taxa_screened",
  "taxa_absent",
  "samples_averaged",
  "samples_empty",
  "single_sample_subjects",
  "times_aligned",
  "below_even_depth",
  "depth_unknown",
];

export const isRoutine = ({ code }: Notice) => ROUTINE.includes(code);

/** Those stored by version 0.2.0 have no severity. */
export const toneOf = ({ severity = "warning" }: Notice) => severity;

/** A message about a field's value opens with that field, for which the screen has a name. */
export const statementOf = ({ field, message }: Pick<Notice, "field" | "message">) =>
  field && message.startsWith(`${field} `)
    ? `“${settingName(field)}”${message.slice(field.length)}`
    : message;
