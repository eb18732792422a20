import { href } from "../../app/router";
import { useMe } from "../../app/session";
import { useStudy } from "../../study/context";

/** Leads to the study's files and settings, for whoever may change them. */
export function ReviseLink({ children }: { children: string }) {
  const { dataset } = useStudy();
  const me = useMe();
  if (dataset.owner !== me.name || me.read_only || dataset.files.length === 0) return null;
  return <a href={href(["revise", dataset.id])}>{children}</a>;
}
