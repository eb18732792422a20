import type { ComponentChildren } from "preact";
import { useId, useState } from "preact/hooks";

interface Labelled {
  label: string;
  hint?: string;
}

function Field({ id, label, hint, kind, children }: FieldProps) {
  return (
    <div class={`field ${kind}`}>
      <label for={id}>{label}</label>
      {children}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface FieldProps extends Labelled {
  id: string;
  kind: string;
  children: ComponentChildren;
}

function useControl(hint: string | undefined) {
  const id = useId();
  return { id, "aria-describedby": hint && `${id}-hint` };
}

interface TextProps extends Labelled {
  value: string;
  onChange: (value: string) => void;
  type?: "text" | "password" | "search";
  placeholder?: string;
  required?: boolean;
  autocomplete?: string;
  minLength?: number;
  maxLength?: number;
}

export function TextField({ label, hint, onChange, type = "text", ...rest }: TextProps) {
  const control = useControl(hint);
  return (
    <Field id={control.id} label={label} hint={hint} kind="text">
      <input
        {...control}
        autocomplete="off"
        {...rest}
        type={type as "text"}
        spellcheck={false}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </Field>
  );
}

interface NumberProps extends Labelled {
  value: number | null | undefined;
  onChange: (value: number) => void;
  /** Makes the field optional. */
  onClear?: () => void;
  placeholder?: string;
  min?: number;
  max?: number;
  integer?: boolean;
}

/** Reports valid numbers only. Anything else stays as typed, and stops its form. */
export function NumberField(props: NumberProps) {
  const { label, hint, value, onChange, onClear, integer, ...rest } = props;
  const control = useControl(hint);
  const [typed, setTyped] = useState<{ text: string; value: number | null }>();
  const onInput = ({ currentTarget: input }: { currentTarget: HTMLInputElement }) => {
    const parsed = input.value === "" ? null : input.valueAsNumber;
    setTyped({ text: input.value, value: input.validity.valid ? parsed : (value ?? null) });
    if (!input.validity.valid) return;
    if (parsed === null) onClear?.();
    else onChange(parsed);
  };
  return (
    <Field id={control.id} label={label} hint={hint} kind="number">
      <input
        {...control}
        {...rest}
        type="number"
        step={integer ? 1 : "any"}
        required={!onClear}
        value={typed?.value === (value ?? null) ? typed.text : (value ?? "")}
        onInput={onInput}
      />
    </Field>
  );
}

interface ListProps extends Labelled {
  value: number[];
  onChange: (value: number[]) => void;
  placeholder?: string;
  required?: boolean;
}

/** Numbers set apart by commas or spaces, reported in order. Anything else stops its form. */
export function NumberListField({ label, hint, value, onChange, ...rest }: ListProps) {
  const control = useControl(hint);
  const [typed, setTyped] = useState<{ text: string; key: string }>();
  const onInput = ({ currentTarget: input }: { currentTarget: HTMLInputElement }) => {
    const parts = input.value
      .replaceAll("−", "-")
      .split(/[\s,;]+/)
      .filter(Boolean);
    const parsed = [...new Set(parts.map(Number))].sort((a, b) => a - b);
    const valid = parsed.every(Number.isFinite);
    input.setCustomValidity(valid ? "" : "List numbers, such as 0, 7, 28.");
    setTyped({ text: input.value, key: (valid ? parsed : value).join() });
    if (valid) onChange(parsed);
  };
  return (
    <Field id={control.id} label={label} hint={hint} kind="text">
      <input
        {...control}
        {...rest}
        type="text"
        autocomplete="off"
        value={typed?.key === value.join() ? typed.text : value.join(", ")}
        onInput={onInput}
      />
    </Field>
  );
}

export type Option<T> = readonly [value: T, text: string];

export const plainOptions = <T extends string>(values: readonly T[]) =>
  values.map((value): Option<T> => [value, value]);

export const optionsOf = <T extends string>(texts: Record<T, string>) =>
  Object.entries(texts) as unknown as Option<T>[];

interface ChoiceProps<T> extends Labelled {
  value: T;
  options: readonly Option<T>[];
  onChange: (value: T) => void;
}

export function SelectField<T>({ label, hint, value, options, onChange }: ChoiceProps<T>) {
  const control = useControl(hint);
  return (
    <Field id={control.id} label={label} hint={hint} kind="select">
      <select
        {...control}
        value={options.findIndex(([option]) => option === value)}
        onChange={(event) => {
          const option = options[event.currentTarget.selectedIndex];
          if (option) onChange(option[0]);
        }}
      >
        {options.map(([, text], index) => (
          <option key={index} value={index}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}

/** A few choices, all in sight. */
export function Segments<T>({ label, value, options, onChange }: ChoiceProps<T>) {
  const id = useId();
  return (
    <div class="field">
      <span id={id} class="label">
        {label}
      </span>
      <div class="segments" role="radiogroup" aria-labelledby={id}>
        {options.map(([option, text], index) => (
          <label key={index}>
            <input
              type="radio"
              name={id}
              checked={option === value}
              onChange={() => onChange(option)}
            />
            {text}
          </label>
        ))}
      </div>
    </div>
  );
}

interface CheckProps {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export function Checkbox({ label, checked, onChange }: CheckProps) {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={checked}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      {label}
    </label>
  );
}

interface ChecksProps extends Labelled {
  options: string[];
  value: string[];
  onChange: (value: string[]) => void;
}

export function CheckList({ label, hint, options, value, onChange }: ChecksProps) {
  const toggle = (name: string, on: boolean) =>
    onChange(options.filter((other) => (other === name ? on : value.includes(other))));
  return (
    <fieldset class="field checks">
      <legend>{label}</legend>
      <div>
        {options.map((name) => (
          <Checkbox
            key={name}
            label={name}
            checked={value.includes(name)}
            onChange={(on) => toggle(name, on)}
          />
        ))}
      </div>
      {hint && <small>{hint}</small>}
    </fieldset>
  );
}
