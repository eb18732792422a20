import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { asError } from "../api/client";
import { useAction } from "../api/hooks";
import { download, downloadTsv, fileStem, type Row } from "../export/files";
import { Problem } from "../ui/feedback";
import { Icon } from "../ui/Icon";
import type { Chart } from "./chart";
import { createView, toPng, toSvg } from "./render";
import { hideTooltip, showTooltip } from "./tooltip";

/** Widths are rounded down to this, so that dragging the window does not redraw at each pixel. */
const WIDTH_STEP = 20;

function useWidth(element: { current: HTMLElement | null }): number {
  const [width, setWidth] = useState(0);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (entry) setWidth(Math.floor(entry.contentRect.width / WIDTH_STEP) * WIDTH_STEP);
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return width;
}

interface Props {
  /** Memoised: a new object is drawn anew. */
  chart: Chart;
  controls?: ComponentChildren;
  /** Called with the `taxon` of a mark that is clicked. */
  onTaxon?: (id: string) => void;
  /** Called with the row of a mark that stands for a `sample`. */
  onSample?: (row: Row) => void;
  /** Called with the row of any mark. */
  onMark?: (row: Row) => void;
}

export function Figure({ chart, controls, onTaxon, onSample, onMark }: Props) {
  const canvas = useRef<HTMLDivElement>(null);
  const width = useWidth(canvas);
  const [drawn, setDrawn] = useState<{ chart?: Chart; error?: Error }>({});
  const saving = useAction();
  const pick = useRef({ onTaxon, onSample, onMark });
  pick.current = { onTaxon, onSample, onMark };

  useEffect(() => {
    const host = canvas.current;
    if (!host || width === 0) return undefined;
    // Drawn aside and swapped in, so that the page does not jump.
    const sheet = document.createElement("div");
    const view = createView(chart, width, sheet);
    let wanted = true;
    view.tooltip((_handler, event, _item, value) => showTooltip(event, value, host));
    view.addEventListener("click", (_event, item) => {
      const row = (item?.datum ?? {}) as Row;
      if (typeof row.taxon === "string") pick.current.onTaxon?.(row.taxon);
      if (typeof row.sample === "string") pick.current.onSample?.(row);
      pick.current.onMark?.(row);
    });
    view.runAsync().then(
      () => {
        if (!wanted) return;
        host.replaceChildren(...sheet.childNodes);
        setDrawn({ chart });
      },
      (thrown) => setDrawn({ chart, error: asError(thrown) }),
    );
    return () => {
      wanted = false;
      hideTooltip();
      view.finalize();
    };
  }, [chart, width]);

  const name = fileStem(chart.title);
  const formats = {
    SVG: async () =>
      download(`${name}.svg`, new Blob([await toSvg(chart, width)], { type: "image/svg+xml" })),
    PNG: async () => download(`${name}.png`, await toPng(chart, width)),
    TSV: () => Promise.resolve(downloadTsv(name, chart.rows)),
  };
  return (
    <figure class="card figure" aria-label={chart.title} aria-busy={drawn.chart !== chart}>
      <div class="card-head">
        <h3>{chart.title}</h3>
        <div class="save" role="group" aria-label="Save">
          <Icon name="download" />
          {Object.entries(formats).map(([format, save]) => (
            <button type="button" key={format} onClick={() => saving.run(save)}>
              {format}
            </button>
          ))}
        </div>
      </div>
      {controls && <div class="fields">{controls}</div>}
      <Problem error={drawn.error ?? saving.error} />
      <div class="plot" ref={canvas} role="img" aria-label={chart.title} />
      <figcaption>{chart.caption}</figcaption>
    </figure>
  );
}
