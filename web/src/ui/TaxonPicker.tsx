import { useEffect, useId, useMemo, useState } from "preact/hooks";
import { joined, number } from "../text/format";
import { type NamedTaxon, distinctNames } from "../text/taxa";
import { Icon } from "./Icon";

const SHOWN_MATCHES = 50;

interface Props {
  label?: string;
  taxa: NamedTaxon[];
  value: string[];
  /** Chosen earlier, but not among `taxa` now. */
  lost?: string[];
  max: number;
  onChange: (ids: string[]) => void;
}

export const matches = ({ taxon, label }: NamedTaxon, text: string) =>
  `${taxon}\n${label}`.toLowerCase().includes(text.trim().toLowerCase());

export function TaxonPicker({ label, taxa, value, lost = [], max, onChange }: Props) {
  const id = useId();
  const [text, setText] = useState("");
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(0);
  const nameOf = useMemo(() => distinctNames(taxa), [taxa]);
  const matching = taxa.filter((taxon) => !value.includes(taxon.taxon) && matches(taxon, text));
  const found = matching.slice(0, SHOWN_MATCHES);
  useEffect(() => {
    document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [id, active]);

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
      <label for={id}>{label ?? `Taxa (up to ${max})`}</label>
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
          <ul
            id={`${id}-list`}
            role="listbox"
            tabIndex={-1}
            onMouseDown={(event) => event.preventDefault()}
            aria-label="Matching taxa"
            hidden={!listed}
          >
            {found.map((taxon, index) => (
              <li
                key={taxon.taxon}
                id={`${id}-${index}`}
                role="option"
                aria-selected={index === active}
                onMouseDown={() => add(taxon)}
              >
                {nameOf(taxon.taxon)}
                {!nameOf(taxon.taxon).includes(taxon.taxon) && <small>{taxon.taxon}</small>}
              </li>
            ))}
            {matching.length > found.length && (
              <li role="option" aria-selected={false} aria-disabled class="muted">
                {number(matching.length - found.length)} more match. Type more of the name.
              </li>
            )}
          </ul>
          {open && !listed && (
            <p class="no-match">No other taxon that passes the filter matches.</p>
          )}
        </div>
      </div>
      {lost.length > 0 && (
        <small class="caution" role="status">
          Not among the taxa at this rank and prevalence, so left out: {joined(lost)}.
        </small>
      )}
    </div>
  );
}
