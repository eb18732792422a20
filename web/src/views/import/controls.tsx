// The controls that the parts of the import form share.
import type { ComponentChildren } from "preact";
import { useId, useState } from "preact/hooks";
import { NumberField, type Option } from "../../ui/fields";
import type { Column } from "./settings";

/** A choice outlasts a replaced file, which may have lost the column. */
export function columnOptions(columns: Column[], chosen?: string | null): Option<string>[] {
  const options = columns.map(({ name }): Option<string> => [name, name]);
  const lost = chosen != null && !columns.some(({ name }) => name === chosen);
  return lost ? [...options, [chosen, `${chosen} (not in the files)`]] : options;
}

export const automatic = (guess: Column | undefined): Option<null> => [
  null,
  guess ? `Automatic: likely ${guess.name}` : "Automatic",
];

interface FoldProps {
  title: string;
  /** Once true, it stays open until the user folds it. */
  needed: boolean;
  children: ComponentChildren;
}

export function Fold({ title, needed, children }: FoldProps) {
  const [open, setOpen] = useState(false);
  return (
    <details
      class="expert"
      open={open || needed}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>{title}</summary>
      <div class="stack">{children}</div>
    </details>
  );
}

interface NumbersProps {
  label: string;
  /** Those that need a number, beside any that have one. */
  keys: string[];
  value: Record<string, number> | undefined;
  onChange: (value: Record<string, number>) => void;
}

export function NumbersByKey({ label, keys, value = {}, onChange }: NumbersProps) {
  const numbers = new Map(Object.entries(value));
  const all = [...new Set([...keys, ...numbers.keys()])];
  const set = (key: string, number?: number) => {
    const others = [...numbers].filter(([other]) => other !== key);
    onChange(Object.fromEntries(number === undefined ? others : [...others, [key, number]]));
  };
  if (all.length === 0) return null;
  return (
    <fieldset class="field">
      <legend>{label}</legend>
      <div class="fields">
        {all.map((key) => (
          <NumberField
            key={key}
            label={key}
            value={numbers.get(key)}
            onChange={(number) => set(key, number)}
            onClear={() => set(key)}
          />
        ))}
      </div>
    </fieldset>
  );
}

interface LinesProps {
  label: string;
  value: (string | number)[] | null | undefined;
  onChange: (value: string[]) => void;
}

/** Names may hold commas and spaces, so each has a line. */
export function LinesField({ label, value, onChange }: LinesProps) {
  const id = useId();
  const [typed, setTyped] = useState("");
  const split = (text: string) =>
    text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  const stored = (value ?? []).join("\n");
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <textarea
        id={id}
        rows={3}
        placeholder="One on each line"
        spellcheck={false}
        value={split(typed).join("\n") === stored ? typed : stored}
        onInput={({ currentTarget: { value: text } }) => {
          setTyped(text);
          onChange(split(text));
        }}
      />
    </div>
  );
}
