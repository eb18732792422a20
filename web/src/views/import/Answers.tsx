import { withValueAt } from "../../api/specs";
import { remedyName } from "../../text/remedies";
import { labelAt } from "../../text/settings";
import type { SettingsProps } from "./settings";

/** A revision keeps what it is not told, so null is sent wherever it is no answer itself. */
const unanswered = (field: string) =>
  field === "columns.measurement_time" || field.startsWith("sheets.") ? undefined : null;

/** Settings that only the answer to a question makes, each with a way to take it back. */
export function Answers({ settings, onChange }: SettingsProps) {
  const { columns = {}, empty_subject, time_zone, sheets } = settings;
  const answers = Object.entries({
    "columns.site": columns.site ?? undefined,
    "columns.replicate": columns.replicate ?? undefined,
    "columns.measurements": columns.measurements ?? undefined,
    "columns.measurement_time": columns.measurement_time,
    empty_subject: empty_subject ?? undefined,
    time_zone: time_zone ?? undefined,
    ...Object.fromEntries(Object.entries(sheets ?? {}).map(([key, one]) => [`sheets.${key}`, one])),
  }).filter(([, value]) => value !== undefined);
  return (
    <>
      {answers.map(([field, value]) => (
        <p key={field}>
          {labelAt(field)}: {remedyName({ field, value })}.{" "}
          <button
            type="button"
            class="link"
            onClick={() => onChange(withValueAt(settings, field, unanswered(field)))}
          >
            Ask me again
          </button>
        </p>
      ))}
    </>
  );
}
