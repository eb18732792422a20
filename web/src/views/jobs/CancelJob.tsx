import { useContext } from "preact/hooks";
import { useAction } from "../../api/hooks";
import { cancelJob } from "../../api/jobs";
import type { Job } from "../../api/types";
import { useMe } from "../../app/session";
import { StudyContext } from "../../study/context";
import { dateTime } from "../../text/format";
import { ConfirmButton } from "../../ui/Dialog";
import { Problem } from "../../ui/feedback";

interface Props {
  job: Job;
  look: string;
  onDone?: () => void;
}

/** One's own job stops in a click. The owner of the open study may stop a colleague's, if sure. */
export function CancelJob({ job, look, onDone }: Props) {
  const me = useMe();
  const study = useContext(StudyContext);
  const cancelling = useAction();
  const cancel = () => cancelJob(job.id).then(onDone);
  if (me.read_only || ![job.owner, study?.dataset.owner].includes(me.name)) return null;
  if (job.author !== me.name) {
    return (
      <ConfirmButton
        label={`Cancel ${job.author}'s job`}
        question="Stop a colleague's work?"
        look={look}
        onConfirm={cancel}
      >
        <p>
          {job.author} started this on {dateTime(job.created)}, and would have to start it again.
        </p>
      </ConfirmButton>
    );
  }
  return (
    <>
      <button type="button" class={look} onClick={() => cancelling.run(cancel)}>
        Cancel
      </button>
      <Problem error={cancelling.error} />
    </>
  );
}
