import type { ComponentChildren } from "preact";
import { useStudy } from "../../study/context";
import {
  armsInWords,
  groupsInWords,
  lotInWords,
  sitesInWords,
  visitsInWords,
} from "../../study/layout";

const PARTS = {
  Arms: armsInWords,
  "Assigned together": groupsInWords,
  "By lot": lotInWords,
  Visits: visitsInWords,
  Sites: sitesInWords,
};

interface Props {
  /** What stands under a part's sentence. */
  controls?: Partial<Record<keyof typeof PARTS, ComponentChildren>>;
  /** Further parts, by their titles. */
  more?: Record<string, string>;
}

/** The design in plain words. */
export function DesignWords({ controls = {}, more = {} }: Props) {
  const study = useStudy();
  const parts = Object.entries(PARTS).map(([title, words]) => [title, words(study)] as const);
  return (
    <dl class="design">
      {[...parts, ...Object.entries(more)].map(([title, text]) => (
        <div key={title}>
          <dt>{title}</dt>
          <dd>
            {text} {controls[title as keyof typeof PARTS]}
          </dd>
        </div>
      ))}
    </dl>
  );
}
