// A diagnostic's remedies, as buttons. Whatever holds the request says how one is applied.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { useAction } from "../api/hooks";
import type { Notice, Remedy } from "../api/types";
import { useMe } from "../app/session";
import { remedyName } from "../text/remedies";

/** Gives the work of setting the field and running again, or null if the request lacks it. */
export type Remedying = (remedy: Remedy, diagnostic: Notice) => (() => Promise<unknown>) | null;

export const RemedyContext = createContext<Remedying | null>(null);

function Buttons({ diagnostic, remedying }: { diagnostic: Notice; remedying: Remedying }) {
  const running = useAction();
  if (useMe().read_only) return null;
  const offers = (diagnostic.remedies ?? []).flatMap((remedy) => {
    const work = remedying(remedy, diagnostic);
    return work ? { name: remedyName(remedy, diagnostic.column), work } : [];
  });
  if (offers.length === 0) return null;
  return (
    <span class="row remedies" aria-busy={running.busy}>
      {offers.map(({ name, work }) => (
        <button key={name} type="button" class="button" onClick={() => running.run(work)}>
          {name}
        </button>
      ))}
      {running.error && <strong role="alert">{running.error.message}</strong>}
    </span>
  );
}

export function Remedies({ diagnostic }: { diagnostic: Notice }) {
  const remedying = useContext(RemedyContext);
  return remedying && <Buttons diagnostic={diagnostic} remedying={remedying} />;
}
