import { useId, useState } from "preact/hooks";
import type { Api } from "../api/types";
import { useStudy } from "../study/context";
import { JOB_LABELS } from "../text/settings";
import { Checkbox, CheckList } from "../ui/fields";
import { Icon } from "../ui/Icon";

interface AdjustProps {
  adjust: string[] | null | undefined;
  onChange: (adjust: string[] | null) => void;
}

export function AdjustField({ adjust, onChange }: AdjustProps) {
  const columns = useStudy().dataset.sample_columns?.map(({ name }) => name) ?? [];
  if (columns.length === 0) return null;
  return (
    <>
      <Checkbox
        label="Adjust for the columns that are named like a batch, run or plate"
        checked={!adjust}
        onChange={(usual) => onChange(usual ? null : [])}
      />
      {adjust && (
        <CheckList
          label={JOB_LABELS["prepare.adjust"]}
          options={columns}
          value={adjust}
          onChange={onChange}
        />
      )}
    </>
  );
}

interface NamesProps {
  label: string;
  placeholder: string;
  names: string[];
  onChange: (names: string[]) => void;
}

/** Names may hold commas and spaces, so each is entered by itself. */
function NamesField({ label, placeholder, names, onChange }: NamesProps) {
  const id = useId();
  const [text, setText] = useState("");
  const add = () => {
    if (text.trim()) onChange([...new Set([...names, text.trim()])]);
    setText("");
  };
  return (
    <div class="field text">
      <label for={id}>{label}</label>
      <div class="chips">
        {names.map((name) => (
          <span class="chip" key={name}>
            {name}
            <button
              type="button"
              aria-label={`Put ${name} back`}
              onClick={() => onChange(names.filter((other) => other !== name))}
            >
              <Icon name="close" />
            </button>
          </span>
        ))}
        <input
          id={id}
          type="text"
          autocomplete="off"
          placeholder={placeholder}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onBlur={add}
          onKeyDown={(event) => {
            if (event.key !== "Enter") return;
            event.preventDefault();
            add();
          }}
        />
      </div>
    </div>
  );
}

const KINDS = { taxa: "An id, or any name in a lineage", samples: "Its id", subjects: "Its id" };

interface ExclusionProps {
  exclude: Api["Exclusion"] | undefined;
  onChange: (exclude: Api["Exclusion"]) => void;
}

export const ExclusionFields = ({ exclude = {}, onChange }: ExclusionProps) => (
  <div class="fields">
    {(["taxa", "samples", "subjects"] as const).map((kind) => (
      <NamesField
        key={kind}
        label={JOB_LABELS[`prepare.exclude.${kind}`]}
        placeholder={KINDS[kind]}
        names={exclude[kind] ?? []}
        onChange={(names) => onChange({ ...exclude, [kind]: names.length > 0 ? names : undefined })}
      />
    ))}
  </div>
);
