import type { Intervention } from "../api/types";
import { resting } from "../study/scenario";
import { number } from "../text/format";

const MOST_LABELS = 16;
const FLOOR_PERCENT = 8;

interface Props {
  intervention: Intervention;
  values: number[];
  /** Makes the steps of an on/off intervention buttons. */
  onToggle?: (lag: number) => void;
}

/** Draws an intervention's value at each lag as a row of bars. */
export function CourseStrip({ intervention, values, onToggle }: Props) {
  const onOff = intervention.kind === "on_off";
  const low = Math.min(onOff ? 0 : (intervention.min ?? 0), ...values);
  const high = Math.max(onOff ? 1 : (intervention.max ?? 1), ...values);
  const labelEvery = Math.ceil(values.length / MOST_LABELS);
  const steps = values.map((value, lag) => {
    const height = FLOOR_PERCENT + ((100 - FLOOR_PERCENT) * (value - low)) / (high - low || 1);
    const content = (
      <>
        <span class="bar">
          <span
            class={value === resting(intervention) ? "off" : ""}
            style={{ height: `${height}%` }}
          />
        </span>
        <span class="lag">{lag % labelEvery === 0 && lag}</span>
      </>
    );
    return onToggle ? (
      <button
        key={lag}
        type="button"
        aria-label={`${intervention.name} at lag ${lag}`}
        aria-pressed={value !== 0}
        onClick={() => onToggle(lag)}
      >
        {content}
      </button>
    ) : (
      <span key={lag} title={`Lag ${lag}: ${number(value)}`}>
        {content}
      </span>
    );
  });
  return (
    <div
      class={values.length > 60 ? "strip dense" : "strip"}
      role={onToggle ? "group" : "img"}
      aria-label={`${intervention.name} by lag: ${values.map(number).join(", ")}`}
    >
      {steps}
    </div>
  );
}
