import type { Api } from "../../api/types";
import { href, navigate } from "../../app/router";
import type { Row } from "../../export/files";
import { useStudy } from "../../study/context";
import { moment } from "../../text/words";
import { Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/Form";
import { revise, useMayRevise } from "./revising";

/** A sample that was clicked in a figure, which the study's owner may revise it to do without. */
export function DropSample({ row, onClose }: { row: Row; onClose: () => void }) {
  const { dataset } = useStudy();
  const mayRevise = useMayRevise(dataset);
  const sample = String(row.sample);
  const drop = async () => {
    const { exclude } = dataset.spec as { exclude?: Api["Exclusion"] };
    const value = [...(exclude?.samples ?? []), sample];
    const revised = await revise(dataset, { field: "exclude.samples", value });
    onClose();
    navigate(href(["studies", revised.id]));
  };
  return (
    <Dialog title={`Sample ${sample}`} onClose={onClose}>
      <p>
        Of subject {String(row.subject)}, at {moment(Number(row.time), dataset.time.unit)}.
      </p>
      {mayRevise && dataset.revised_by !== null && (
        <p class="muted">
          This version has been revised since. To leave the sample out,{" "}
          <a href={href(["studies", dataset.revised_by])}>open the latest</a>.
        </p>
      )}
      {mayRevise && dataset.revised_by === null && (
        <Form action="Leave it out of the study" onSubmit={drop}>
          <p class="muted">
            This makes a new version of the study. The present one and its results stay.
          </p>
        </Form>
      )}
    </Dialog>
  );
}
