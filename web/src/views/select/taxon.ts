// One taxon's estimate, over the samples that it came from.
import type { Series } from "../../api/types";
import { type Measure, sampleLayers, sampleRows, scatterChart } from "../../figures/abundance";
import { type Chart, fitted } from "../../figures/chart";
import { courseLayer, otherCourseKey, otherCourseLayer, timeScale } from "../../figures/time";
import { otherSpans } from "../../study/exposure";
import { curveCaption, curveKey, curveLayers, curveRows, curveScale } from "./charts";
import type { Reading } from "./reading";

/** Those of a rise and a fall would pass for the colours of the arms. */
const ESTIMATE = "#5b3a8c";

interface Samples {
  series: Series;
  index: number;
  measure: Measure;
}

/** One figure on one time axis; for a continuous input, which has no start, two. */
export function taxonCharts(reading: Reading, samples: Samples): Chart[] {
  const { series, index, measure } = samples;
  const { continuous } = reading;
  const id = series.taxa[index] ?? "";
  const name = reading.nameOf(id);
  const observed = { ...samples, name };
  const taxa = reading.ranked.filter(({ taxon }) => taxon === id);
  const estimates = curveRows(reading, taxa);
  const scale = curveScale(reading, estimates, measure !== "model");
  const title = `${name}: ${reading.noun} over time`;
  const rows = continuous ? [] : sampleRows(observed);
  const time = timeScale([reading.clock.at(0), ...reading.times, ...rows.map((row) => row.time)]);
  const xTitle = reading.clock.axis + time.note;
  const estimate = (below: string | null) => ({
    data: { values: scale.drawn },
    layer: curveLayers(
      reading,
      time,
      below,
      { ...scale.y, title: scale.title.split(/ (?=\()/) },
      ESTIMATE,
    ),
  });
  const key = curveKey(reading, estimates, ESTIMATE);
  if (continuous) {
    const spec = (width: number) => ({
      ...fitted(width, 290),
      ...estimate(xTitle),
    });
    return [
      {
        title,
        about: name,
        caption: curveCaption(reading) + scale.note,
        rows: estimates,
        key,
        spec,
      },
      scatterChart(observed, continuous),
    ];
  }
  const others = otherSpans(series, reading.courses);
  const drawn = sampleLayers(observed, rows, time, xTitle);
  return [
    {
      title,
      about: name,
      caption:
        `Above: ${curveCaption(reading)}${scale.note} Below: the samples` +
        (reading.clock.shared
          ? "."
          : ", each timed from the start of its subject's course, and any other subject's from the usual start."),
      rows: [...estimates, ...rows],
      key: [...key, ...otherCourseKey(others), ...drawn.key],
      spec: (width) => ({
        spacing: 8,
        resolve: { scale: { x: "shared", color: "independent" } },
        vconcat: [
          { width: width - 90, height: 140, ...estimate(null) },
          {
            width: width - 90,
            height: 180,
            layer: [
              courseLayer(time, reading.courses, xTitle),
              otherCourseLayer(time, others, xTitle),
              ...drawn.layers,
            ],
          },
        ],
      }),
    },
  ];
}
