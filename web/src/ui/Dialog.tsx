import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useReadOnly } from "../app/session";
import { Form } from "./Form";
import { Icon } from "./Icon";

interface Props {
  title: string;
  onClose: () => void;
  wide?: boolean;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Dialog({ title, onClose, wide, actions, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  // Closing through the element gives the focus back to what opened it.
  const close = () => dialog.current?.close();
  return (
    <dialog
      ref={dialog}
      class={wide ? "wide" : ""}
      aria-labelledby={id}
      onClose={onClose}
      onMouseDown={(event) => event.target === dialog.current && close()}
    >
      <div class="stack">
        <div class="card-head">
          <h2 id={id}>{title}</h2>
          <div class="row">
            {actions}
            <button type="button" class="button quiet" aria-label="Close" onClick={close}>
              <Icon name="close" />
            </button>
          </div>
        </div>
        {children}
      </div>
    </dialog>
  );
}

interface OpenerProps {
  label: ComponentChildren;
  title: string;
  look?: string;
  children: (close: () => void) => ComponentChildren;
}

export function DialogButton({ label, title, look = "button", children }: OpenerProps) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  return (
    <>
      <button type="button" class={look} onClick={() => setOpen(true)}>
        {label}
      </button>
      {open && (
        <Dialog title={title} onClose={close}>
          {children(close)}
        </Dialog>
      )}
    </>
  );
}

interface ConfirmProps {
  label: string;
  question: string;
  look?: string;
  onConfirm: () => Promise<unknown>;
  blocked?: string | false;
  children: ComponentChildren;
}

/** For what cannot be undone. Those who can only read do not see it. */
export function ConfirmButton(props: ConfirmProps) {
  const { label, question, look, onConfirm, blocked, children } = props;
  if (useReadOnly()) return null;
  return (
    <DialogButton label={label} title={question} look={look ?? "link"}>
      {(close) => (
        <Form action={label} danger blocked={blocked} onSubmit={() => onConfirm().then(close)}>
          {children}
        </Form>
      )}
    </DialogButton>
  );
}
