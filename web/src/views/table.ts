// The table of views. A job type is one file of its own and one row here.
import type { FunctionComponent } from "preact";
import type { Job, JobType } from "../api/types";
import { CheckView } from "./check/CheckView";
import { ForecastView } from "./check/Forecasts";
import { CommunityView } from "./community/Community";
import { HostView } from "./host/Host";
import { NetworkView } from "./network/NetworkView";
import { SelectView } from "./select/SelectView";
import { SensitivityView } from "./select/Sensitivity";
import { WhatIfView } from "./whatif/WhatIfView";

/** A page of a study, at /studies/ID/PATH. */
export interface StudyView {
  path: string;
  title: string;
  View: FunctionComponent;
  /** Without a tab, it is reached from the list of jobs. */
  hidden?: true;
}

interface Row {
  name: string;
  /** Where its results open: a page of the study, or an address. Otherwise they are downloads. */
  view?: StudyView | string[];
}

const RESULTS = { path: "select", title: "Results", View: SelectView };

const tabbed = (name: string, path: string, View: FunctionComponent): Row => ({
  name,
  view: { path, title: name, View },
});

const untabbed = (name: string, path: string, View: FunctionComponent): Row => ({
  name,
  view: { path, title: name, View, hidden: true },
});

/** The tabs come in this order. */
const ROWS: Record<JobType, Row> = {
  select: { name: "Selection", view: RESULTS },
  compare: { name: "All arms", view: RESULTS },
  counterfactual: tabbed("What if", "what-if", WhatIfView),
  network: tabbed("Network", "network", NetworkView),
  evaluate: tabbed("Model check", "check", CheckView),
  community: untabbed("Community", "community", CommunityView),
  host: untabbed("Host measurements", "host", HostView),
  sensitivity: untabbed("Sensitivity", "sensitivity", SensitivityView),
  forecast: untabbed("Forecast", "forecast", ForecastView),
  power: { name: "Power", view: ["plan"] },
  fit: { name: "Fit" },
  import: { name: "Import" },
  simulate: { name: "Simulation" },
  simulate_network: { name: "Simulated network" },
};

const rowOf = (type: string): Row | undefined => ROWS[type as JobType];

export const STUDY_VIEWS = [
  ...new Set(Object.values(ROWS).flatMap(({ view }) => (view && "path" in view ? view : []))),
];

export const jobName = ({ type }: { type: string }) => rowOf(type)?.name ?? type;

/** The address of the view that shows a job, if one does. */
export function addressOf({ type, dataset }: Job): string[] | undefined {
  const view = rowOf(type)?.view;
  if (!view || Array.isArray(view)) return view;
  return dataset ? ["studies", dataset, view.path] : undefined;
}
