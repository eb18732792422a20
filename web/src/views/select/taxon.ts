// One taxon's estimate, over the samples that it came from.
import type { Series } from "../../api/types";
import { type Measure, sampleLayers, sampleRows, scatterChart } from "../../figures/abundance";
import { type Chart, fitted } from "../../figures/chart";
import { courseLayer, timeScale } from "../../figures/time";
import type { Study } from "../../study/context";
import { isDosed, startsOf } from "../../study/exposure";
import { byArm, byCovariate } from "../../study/grouping";
import { sinceAxis } from "../../text/words";
import { curveCaption, curveKey, curveLayers, curveRows, effectAxis, fromStart } from "./charts";
import type { Reading } from "./reading";

interface Samples {
  series: Series;
  index: number;
  measure: Measure;
}

/** One figure on one time axis; for a continuous input, which has no start, two. */
export function taxonCharts({ timeline }: Study, reading: Reading, samples: Samples): Chart[] {
  const { series, index } = samples;
  const id = series.taxa[index] ?? "";
  const name = reading.nameOf(id);
  const { moderator, prepare } = reading.job.spec;
  const observed = {
    ...samples,
    name,
    grouping: moderator ? byCovariate(timeline, moderator.covariate) : byArm(timeline),
    excluded: prepare?.exclude?.samples,
  };
  const estimates = curveRows(
    reading,
    reading.ranked.filter(({ taxon }) => taxon === id),
  );
  const title = `${name}: ${reading.noun} over time`;
  const continuous = reading.contrasted.find((one) => !isDosed(timeline, one));
  const origin = startsOf(timeline, reading.contrasted);
  const rows = continuous ? [] : sampleRows({ ...observed, origin });
  const time = timeScale([0, ...reading.times, ...rows.map((row) => row.time)]);
  const xTitle = sinceAxis(reading.result.time_unit) + time.note;
  const estimate = (below: string | null) => ({
    data: { values: fromStart(reading, estimates) },
    layer: curveLayers(reading, time, below, effectAxis(reading).split(/ (?=\()/)),
  });
  const key = curveKey(reading, estimates);
  if (continuous) {
    const spec = (width: number) => ({
      ...fitted(width, 290),
      ...estimate(xTitle),
    });
    return [
      { title, about: name, caption: curveCaption(reading), rows: estimates, key, spec },
      scatterChart(observed, continuous),
    ];
  }
  const drawn = sampleLayers(observed, rows, time, xTitle);
  return [
    {
      title,
      about: name,
      caption:
        `Above: ${curveCaption(reading)} Below: the samples, each timed from the start of its ` +
        "subject's course; controls from the usual start.",
      rows: [...estimates, ...rows],
      key: [...key, ...drawn.key],
      spec: (width) => ({
        spacing: 8,
        resolve: { scale: { x: "shared", color: "independent" } },
        vconcat: [
          { width: width - 90, height: 150, ...estimate(null) },
          {
            width: width - 90,
            height: 200,
            layer: [courseLayer(time, reading.courses, xTitle), ...drawn.layers],
          },
        ],
      }),
    },
  ];
}
