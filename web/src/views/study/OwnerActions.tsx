import { useState } from "preact/hooks";
import { call, route } from "../../api/client";
import type { Dataset } from "../../api/types";
import { href, navigate } from "../../app/router";
import { ConfirmButton, DialogButton } from "../../ui/Dialog";
import { Checkbox, TextField } from "../../ui/fields";
import { Form } from "../../ui/Form";
import { SharingForm } from "./Sharing";

function RenameForm({ dataset, onSaved }: { dataset: Dataset; onSaved: () => void }) {
  const [name, setName] = useState(dataset.name);
  const path = route`/datasets/${dataset.id}`;
  const save = () => call({ method: "PATCH", path, body: { name: name.trim() } }).then(onSaved);
  return (
    <Form action="Save" onSubmit={save} blocked={name.trim() === "" && "Give it a name."}>
      <TextField label="Name of the study" maxLength={200} value={name} onChange={setName} />
    </Form>
  );
}

export function OwnerActions({ dataset, onChange }: { dataset: Dataset; onChange: () => void }) {
  const { versions } = dataset;
  const [whole, setWhole] = useState(false);
  const other = whole ? undefined : versions.find(({ id }) => id !== dataset.id);
  const remove = async () => {
    // This one goes last, so that the page is still there to report a failure.
    const others = whole ? versions.filter(({ id }) => id !== dataset.id) : [];
    for (const { id } of [...others, dataset]) {
      await call({ method: "DELETE", path: route`/datasets/${id}` });
    }
    navigate(href(other ? ["studies", other.id] : []));
  };
  const saved = (close: () => void) => () => {
    close();
    onChange();
  };
  return (
    <>
      <DialogButton label="Rename" title={`Rename ${dataset.name}`}>
        {(close) => <RenameForm dataset={dataset} onSaved={saved(close)} />}
      </DialogButton>
      {dataset.files.length > 0 && (
        <a class="button" href={href(["revise", dataset.id])}>
          Revise
        </a>
      )}
      <DialogButton label="Share" title={`Share ${dataset.name}`}>
        {(close) => <SharingForm dataset={dataset} onSaved={saved(close)} />}
      </DialogButton>
      <ConfirmButton
        label="Delete"
        look="button"
        question={`Delete ${other ? "this version of " : ""}${dataset.name}?`}
        onConfirm={remove}
      >
        <p>
          Its analyses go with it, your colleagues' too.{" "}
          {other ? "The other versions stay, with the files that they use." : "So do its files."}{" "}
          This cannot be undone.
        </p>
        {versions.length > 1 && (
          <Checkbox
            label={`Delete all ${versions.length} versions`}
            checked={whole}
            onChange={setWhole}
          />
        )}
      </ConfirmButton>
    </>
  );
}
