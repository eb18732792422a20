import { href } from "../../app/router";
import { useStudy } from "../../study/context";
import { useMayRevise } from "./revising";

/** Leads to the study's files and settings, for whoever may change them. */
export function ReviseLink({ children }: { children: string }) {
  const { dataset } = useStudy();
  if (!useMayRevise(dataset)) return null;
  return <a href={href(["revise", dataset.id])}>{children}</a>;
}
