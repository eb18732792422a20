import { useAction } from "../../api/hooks";
import type { Api } from "../../api/types";
import { useMe } from "../../app/session";
import type { Row } from "../../export/files";
import { Callout, Problem } from "../../ui/feedback";
import { openSelection, type SelectSpec } from "./question";

interface Props {
  spec: SelectSpec;
  changes: Api["Prepare"];
  children: string;
}

/** Runs the selection again with another preparation. */
export function RerunButton({ spec, changes, children }: Props) {
  const running = useAction();
  if (useMe().read_only) return null;
  const run = () => openSelection({ ...spec, prepare: { ...spec.prepare, ...changes } });
  return (
    <>
      <button type="button" class="link" aria-busy={running.busy} onClick={() => running.run(run)}>
        {children}
      </button>
      <Problem error={running.error} />
    </>
  );
}

export function leavingOut({ prepare }: SelectSpec, kind: keyof Api["Exclusion"], name: string) {
  return { exclude: { ...prepare?.exclude, [kind]: [...(prepare?.exclude?.[kind] ?? []), name] } };
}

/** Offers to do without the sample that was clicked in a figure. */
export function PickedSample({ spec, row }: { spec: SelectSpec; row: Row | undefined }) {
  if (!row) return null;
  const [sample, subject] = [String(row.sample), String(row.subject)];
  return (
    <Callout tone="note">
      <div class="row" role="status">
        Sample {sample}, of subject {subject}.
        <RerunButton spec={spec} changes={leavingOut(spec, "samples", sample)}>
          Run again without this sample
        </RerunButton>
        <RerunButton spec={spec} changes={leavingOut(spec, "subjects", subject)}>
          Run again without this subject
        </RerunButton>
      </div>
    </Callout>
  );
}
