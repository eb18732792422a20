import { createContext } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { type ApiRequest, route } from "../api/client";
import { useQuery } from "../api/hooks";
import type { Api, Dataset, Series } from "../api/types";

export interface Study {
  dataset: Dataset;
  /** Every sample's time and interventions, without abundances. */
  timeline: Series;
}

const TYPING_MILLISECONDS = 250;
const ALL_TAXA = 100_000;

export const StudyContext = createContext<Study | null>(null);

export function useStudy(): Study {
  const study = useContext(StudyContext);
  if (!study) throw new Error("This view needs a study.");
  return study;
}

export const seriesRequest = (id: string, body: Api["SeriesRequest"]): ApiRequest => ({
  method: "POST",
  path: route`/datasets/${id}/series`,
  body,
});

export const timelineRequest = (id: string) =>
  seriesRequest(id, { prepare: { min_prevalence: 0 } });

export const designRequest = (id: string, prepare: Api["Prepare"]): ApiRequest => ({
  method: "POST",
  path: route`/datasets/${id}/design`,
  body: { prepare },
});

export function useDesign(prepare: Api["Prepare"]) {
  const { dataset } = useStudy();
  return useQuery<Api["Design"]>(designRequest(dataset.id, prepare), TYPING_MILLISECONDS);
}

/** The taxa that a preparation keeps, most abundant first. */
export function usePreparedTaxa(prepare: Api["Prepare"]) {
  const { dataset } = useStudy();
  const request = seriesRequest(dataset.id, { prepare, search: "", limit: ALL_TAXA });
  const query = useQuery<Series>(request);
  const data = useMemo(
    () => query.data?.matches?.map(({ id, label }) => ({ taxon: id, label })),
    [query.data],
  );
  return { ...query, data };
}
