import { useId, useMemo, useState } from "preact/hooks";
import { type NamedTaxon, shortNames } from "../text/taxa";
import { Icon } from "./Icon";

const SHOWN_MATCHES = 8;

interface Props {
  taxa: NamedTaxon[];
  value: string[];
  max: number;
  onChange: (ids: string[]) => void;
}

export const matches = ({ taxon, label }: NamedTaxon, text: string) =>
  `${taxon}\n${label}`.toLowerCase().includes(text.trim().toLowerCase());

export function TaxonPicker({ taxa, value, max, onChange }: Props) {
  const id = useId();
  const [text, setText] = useState("");
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(0);
  const nameOf = useMemo(() => shortNames(taxa), [taxa]);
  const found = taxa
    .filter((taxon) => !value.includes(taxon.taxon) && matches(taxon, text))
    .slice(0, SHOWN_MATCHES);

  const add = (taxon: NamedTaxon | undefined) => {
    if (taxon) onChange([...value, taxon.taxon].slice(-max));
    setText("");
    setOpen(false);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) {
      setActive(open ? (active + move + found.length) % Math.max(1, found.length) : 0);
      setOpen(true);
    } else if (event.key === "Enter") add(open ? found[active] : undefined);
    else if (event.key === "Escape" && open) setOpen(false);
    else return;
    event.preventDefault();
  };
  const listed = open && found.length > 0;
  return (
    <div class="field picker">
      <label for={id}>Taxa (up to {max})</label>
      <div class="chips">
        {value.map((taxon) => (
          <span class="chip" key={taxon} title={taxon}>
            {nameOf(taxon)}
            <button
              type="button"
              aria-label={`Remove ${nameOf(taxon)}`}
              onClick={() => onChange(value.filter((other) => other !== taxon))}
            >
              <Icon name="close" />
            </button>
          </span>
        ))}
        <div class="combo">
          <input
            id={id}
            type="text"
            role="combobox"
            autocomplete="off"
            placeholder="Add a taxon…"
            aria-autocomplete="list"
            aria-expanded={listed}
            aria-controls={`${id}-list`}
            aria-activedescendant={listed ? `${id}-${active}` : undefined}
            value={text}
            onInput={(event) => {
              setText(event.currentTarget.value);
              setActive(0);
              setOpen(true);
            }}
            onClick={() => setOpen(true)}
            onBlur={() => setOpen(false)}
            onKeyDown={onKeyDown}
          />
          <ul id={`${id}-list`} role="listbox" aria-label="Matching taxa" hidden={!listed}>
            {found.map((taxon, index) => (
              <li
                key={taxon.taxon}
                id={`${id}-${index}`}
                role="option"
                aria-selected={index === active}
                onMouseDown={(event) => {
                  event.preventDefault();
                  add(taxon);
                }}
              >
                {nameOf(taxon.taxon)}
                {!nameOf(taxon.taxon).includes(taxon.taxon) && <small>{taxon.taxon}</small>}
              </li>
            ))}
          </ul>
          {open && !listed && (
            <p class="no-match">No other taxon that passes the filter matches.</p>
          )}
        </div>
      </div>
    </div>
  );
}
