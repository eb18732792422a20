import { useMemo } from "preact/hooks";
import { setParams, useChoice } from "../../app/router";
import type { Row } from "../../export/files";
import type { Chart } from "../../figures/chart";
import { Figure } from "../../figures/Figure";
import { Segments } from "../../ui/fields";

interface Props<T> {
  of: T;
  draw: (of: T, limit: number) => Chart | Chart[];
  /** The selected taxa. */
  total: number;
  param: string;
  limits: [string, ...string[]];
  onMark: (row: Row) => void;
}

/** A figure of the strongest taxa, with a choice of how many. */
export function LimitedFigure<T>({ of, draw, total, param, limits, onMark }: Props<T>) {
  const limit = useChoice(param, limits);
  const charts = useMemo(() => [draw(of, Number(limit))].flat(), [draw, of, limit]);
  const useful = limits.filter((_, index) => Number(limits[index - 1] ?? 0) < total);
  const controls = useful.length > 1 && (
    <Segments
      label="Taxa shown"
      value={useful.includes(limit) ? limit : useful.at(-1)}
      options={useful.map((size) => [size, Number(size) < total ? size : `All ${total}`] as const)}
      onChange={(size) => setParams({ [param]: size })}
    />
  );
  if (charts.length === 0) return null;
  return (
    <div class="stack">
      {charts.map((chart, index) => (
        <Figure key={index} chart={chart} controls={index === 0 && controls} onMark={onMark} />
      ))}
    </div>
  );
}
