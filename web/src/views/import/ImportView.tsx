import { useState } from "preact/hooks";
import { route } from "../../api/client";
import { useQuery } from "../../api/hooks";
import type { Dataset } from "../../api/types";
import { useTitle } from "../../app/router";
import { useReadOnly } from "../../app/session";
import { Await, Empty } from "../../ui/feedback";
import { draftOf, EMPTY_DRAFT } from "./draft";
import { Imported } from "./Imported";
import { ImportForm } from "./ImportForm";

function Editor({ revised }: { revised?: Dataset }) {
  const readOnly = useReadOnly();
  const [round, setRound] = useState(0);
  if (readOnly) return <Empty title="Nothing can be imported">{readOnly}</Empty>;
  return (
    <ImportForm
      key={round}
      blank={revised ? draftOf(revised) : EMPTY_DRAFT}
      revised={revised}
      onDiscard={() => setRound(round + 1)}
    />
  );
}

/** Without an id, the form; with one, what an import made. */
export function ImportView({ id, revise }: { id: string | undefined; revise?: boolean }) {
  useTitle(revise ? "Revise a study" : "Import a study");
  const query = useQuery<Dataset>(id === undefined ? null : { path: route`/datasets/${id}` });
  return (
    <div class="page narrow stack">
      {id === undefined ? (
        <Editor />
      ) : (
        <Await query={query} what="the study">
          {(dataset) => (revise ? <Editor revised={dataset} /> : <Imported dataset={dataset} />)}
        </Await>
      )}
    </div>
  );
}
