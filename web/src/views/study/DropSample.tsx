import { call } from "../../api/client";
import type { Api, Dataset } from "../../api/types";
import { href, navigate } from "../../app/router";
import { useMe } from "../../app/session";
import type { Row } from "../../export/files";
import { useStudy } from "../../study/context";
import { moment } from "../../text/words";
import { Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/Form";

/** A sample that was clicked in a figure, which the study's owner may revise it to do without. */
export function DropSample({ row, onClose }: { row: Row; onClose: () => void }) {
  const { dataset } = useStudy();
  const me = useMe();
  const mayRevise = dataset.owner === me.name && !me.read_only && dataset.files.length > 0;
  const sample = String(row.sample);
  const revise = async () => {
    const { exclude } = dataset.spec as { exclude?: Api["Exclusion"] };
    const body = {
      revises: dataset.id,
      exclude: { samples: [...(exclude?.samples ?? []), sample] },
    };
    const revised = await call<Dataset>({ method: "POST", path: "/datasets", body });
    onClose();
    navigate(href(["studies", revised.id]));
  };
  return (
    <Dialog title={`Sample ${sample}`} onClose={onClose}>
      <p>
        Of subject {String(row.subject)}, at {moment(Number(row.time), dataset.time.unit)}.
      </p>
      {mayRevise && dataset.revised_by === null && (
        <Form action="Leave it out of the study" onSubmit={revise}>
          <p class="muted">
            This makes a new version of the study. The present one and its results stay.
          </p>
        </Form>
      )}
    </Dialog>
  );
}
