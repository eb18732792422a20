import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../api/hooks";
import { useReadOnly } from "../app/session";
import { Problem } from "./feedback";

interface Props {
  /** The text of the button. */
  action: string;
  onSubmit: () => Promise<unknown>;
  /** Why the form cannot be sent yet. */
  blocked?: string | false;
  danger?: boolean;
  /** Puts the button beside the fields. */
  inline?: boolean;
  /** Stands beside the button. */
  aside?: ComponentChildren;
  children?: ComponentChildren;
}

/** A browser cannot point at an invalid field that is folded away. */
function unfold(event: Event) {
  const fold = (event.target as Element).closest("details");
  if (fold) fold.open = true;
}

export function Form(props: Props) {
  const { action, onSubmit, danger, inline, aside, children } = props;
  const blocked = useReadOnly() ?? props.blocked;
  const sending = useAction();
  const [refused, setRefused] = useState(false);
  const onInvalid = (event: Event) => {
    unfold(event);
    setRefused(true);
  };
  const submit = (event: Event) => {
    event.preventDefault();
    setRefused(false);
    if (!sending.busy && !blocked) sending.run(onSubmit);
  };
  return (
    <form
      class={`stack${inline ? " inline" : ""}${refused ? " refused" : ""}`}
      aria-busy={sending.busy}
      onSubmit={submit}
      onInvalidCapture={onInvalid}
    >
      {children}
      <Problem error={sending.error} />
      <div class="row">
        <button class={`button ${danger ? "danger" : "primary"}`} disabled={Boolean(blocked)}>
          {sending.busy && <span class="spinner" />}
          {action}
        </button>
        {aside}
        {blocked && <span class="muted">{blocked}</span>}
      </div>
    </form>
  );
}
