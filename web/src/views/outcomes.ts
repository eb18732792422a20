// What the community's measures and the host's have in common: their estimates and courses.
import type { Api } from "../api/types";
import type { Chart } from "../figures/chart";
import type { Timed } from "../figures/clock";
import { estimatesChart } from "../figures/outcomes";
import type { Study } from "../study/context";
import { otherSpans } from "../study/exposure";
import { activeIn } from "../study/scenario";
import { capitalised, joined, MISSING, number, pValue } from "../text/format";
import { confidenceOf, inUnit } from "../text/words";
import { type Sides, sidesOf } from "./select/sides";

interface Compared extends Timed {
  treated: Api["ComputedScenario"];
  control: Api["ComputedScenario"];
  confidence: number;
  notices: Api["Notices"];
}

type Outcome = Omit<Api["CommunityResult"]["outcomes"][number], "name" | "direction"> & {
  direction: string | null;
};

export const sidesIn = (study: Study, result: Compared) =>
  sidesOf(study, activeIn(result.treated, result.notices), activeIn(result.control), result);

export const comparesHosts = ({ spec }: { spec: object }) =>
  "moderator" in spec && Boolean(spec.moderator);

/** The courses that an arm had besides those asked about, on the result's clock. */
export function otherCourses(
  { timeline }: Study,
  { clock, courses }: Sides,
  values: { subject: string; time: number; since_start?: number | null }[],
) {
  const starts = new Map(
    values.map(({ subject, time, since_start }) => [
      subject,
      clock.shared ? 0 : since_start == null ? null : time - since_start,
    ]),
  );
  const series = timeline.series.map((one) => ({ ...one, start: starts.get(one.subject) ?? null }));
  return otherSpans({ ...timeline, series }, courses);
}

function alternativeName(outcomes: Outcome[]): string | undefined {
  const adjusted = outcomes.find(({ alternative }) => alternative)?.alternative?.adjusted;
  return adjusted && (adjusted.length > 0 ? `adjusted for ${joined(adjusted)}` : "unadjusted");
}

export const differenceName = ({ named }: Sides, ofHosts: boolean) =>
  ofHosts ? "difference between the hosts" : named ? "difference" : "change";

/** The last cells of an outcome's row: its test under the other adjustment, and its timing. */
export function closingCells(sides: Sides, result: Compared & { outcomes: Outcome[] }) {
  const other = alternativeName(result.outcomes);
  const timed = result.outcomes.some(({ effects }) => effects.length > 1);
  const shown = (time: number | null) => (time === null ? MISSING : number(sides.clock.at(time)));
  return ({ alternative, direction, peak_time, recovery_time }: Outcome) => ({
    ...(other && { [`p, ${other}`]: pValue(alternative?.p) }),
    ...(timed && {
      [`Peak${inUnit(result.time_unit)}`]: shown(peak_time),
      Recovered: direction && recovery_time === null ? "not shown" : shown(recovery_time),
    }),
  });
}

export function changeChart<T extends Outcome>(
  title: string,
  { sides, ofHosts, result }: { sides: Sides; ofHosts: boolean; result: Compared },
  outcomes: T[],
  heading: (outcome: T) => string,
): Chart {
  const { clock, courses, treatedName, controlName } = sides;
  const rows = outcomes.flatMap((outcome, order) =>
    outcome.effects.map(({ time, effect, se, lower, upper, p, observed }, at) => ({
      name: heading(outcome),
      order,
      time: clock.at(time),
      ...{ effect, se, lower, upper, p, observed },
      alternative: outcome.alternative?.effects[at]?.effect,
    })),
  );
  const compared = sides.named
    ? `under ${treatedName}, minus under ${controlName}`
    : `with ${joined(sides.contrasted)}, minus without`;
  const caption = `${ofHosts ? `The difference between the hosts in this: ${compared}` : capitalised(compared)}.`;
  return estimatesChart(
    { title, caption, xTitle: clock.axis, courses },
    {
      rows,
      start: clock.at(0),
      confidence: confidenceOf(result),
      other: alternativeName(outcomes),
    },
  );
}
