import type { FunctionComponent } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { ApiError, route } from "../../api/client";
import { useQuery, useReloadOnReturn } from "../../api/hooks";
import type { Dataset, Series } from "../../api/types";
import { href, useTitle } from "../../app/router";
import { useMe } from "../../app/session";
import { StudyContext, timelineRequest, useStudy } from "../../study/context";
import { count, taxaCount } from "../../text/format";
import { Await, Empty } from "../../ui/feedback";
import { Tabs } from "../../ui/Tabs";
import { JobList } from "../jobs/JobList";
import { STUDY_VIEWS, type StudyView } from "../table";
import { Overview } from "./Overview";
import { OwnerActions } from "./OwnerActions";
import { studySharingInWords } from "./Sharing";
import { EarlierResults, Superseded, Versions } from "./Versions";

const StudyJobs = () => <JobList dataset={useStudy().dataset.id} />;

const OVERVIEW = { path: "", title: "Study", View: Overview };
const VIEWS: StudyView[] = [
  OVERVIEW,
  ...STUDY_VIEWS,
  { path: "jobs", title: "Jobs", View: StudyJobs },
];

export const sizeInWords = (study: Pick<Dataset, "num_taxa" | "num_samples" | "num_subjects">) =>
  [
    taxaCount(study.num_taxa),
    count(study.num_samples, "sample"),
    count(study.num_subjects, "subject"),
  ].join(" · ");

function Body({
  dataset,
  timeline,
  View,
}: {
  dataset: Dataset;
  timeline: Series;
  View: FunctionComponent;
}) {
  const study = useMemo(() => ({ dataset, timeline }), [dataset, timeline]);
  return (
    <StudyContext.Provider value={study}>
      <View />
    </StudyContext.Provider>
  );
}

/** Asks again in each view, since the owner may have revised the study or taken the share back. */
function useDataset(id: string, view: string) {
  const query = useQuery<Dataset>({ path: route`/datasets/${id}` });
  const { reload } = query;
  const shown = useRef(view);
  useReloadOnReturn(query);
  useEffect(() => {
    if (shown.current !== view) reload();
    shown.current = view;
  }, [view, reload]);
  // An unchanged reply keeps its identity, so that no figure is drawn again.
  const text = JSON.stringify(query.data ?? null);
  const data = useMemo(() => (JSON.parse(text) as Dataset | null) ?? undefined, [text]);
  return { ...query, data };
}

export function StudyPage({ id, path = "" }: { id: string; path: string | undefined }) {
  const me = useMe();
  const query = useDataset(id, path);
  const timeline = useQuery<Series>(query.data ? timelineRequest(id) : null);
  const view = VIEWS.find((one) => one.path === path) ?? OVERVIEW;
  useTitle(`${view.title} · ${query.data?.name ?? "Study"}`);
  const dataset = query.data;
  if (!dataset) {
    return (
      <div class="page">
        {query.error instanceof ApiError && query.error.status === 404 ? (
          <Empty title="There is no such study">
            <p>It was deleted, or its owner has not shared it with {me.name}.</p>
            <a href="#/">See your studies</a>
          </Empty>
        ) : (
          <Await query={query} what="the study">
            {() => null}
          </Await>
        )}
      </div>
    );
  }
  const owned = dataset.owner === me.name;
  const tabs = VIEWS.filter(({ hidden }) => !hidden).map((one) => ({
    text: one.title,
    href: href(["studies", id, one.path].filter(Boolean)),
    current: one === view,
  }));
  return (
    <>
      <div class="study-head">
        <div class="page">
          <div class="row spread">
            <div class="row baseline">
              <h1>{dataset.name}</h1>
              <p class="muted">
                {sizeInWords(dataset)} ·{" "}
                {owned ? studySharingInWords(dataset) : `Shared by ${dataset.owner}`}
              </p>
            </div>
            <div class="row">
              <Versions dataset={dataset} />
              {owned && !me.read_only && <OwnerActions dataset={dataset} onChange={query.reload} />}
            </div>
          </div>
          <Tabs label="Views of the study" tabs={tabs} />
        </div>
      </div>
      <div class="page stack">
        <Superseded dataset={dataset} />
        {view !== OVERVIEW && <EarlierResults dataset={dataset} />}
        <Await query={timeline} what="the samples">
          {(series) => <Body dataset={dataset} timeline={series} View={view.View} />}
        </Await>
      </div>
    </>
  );
}
