import { useEffect } from "preact/hooks";
import { call, route } from "../../api/client";
import { useQuery } from "../../api/hooks";
import type { Api } from "../../api/types";
import { bytes, duration, percent } from "../../text/format";
import { ConfirmButton } from "../../ui/Dialog";
import { Await } from "../../ui/feedback";
import { type Column, Table } from "../../ui/Table";

type Entry = Api["QueuedJob"];

const REFRESH_MILLISECONDS = 5000;

const authorOf = ({ author }: Entry) => author ?? "a removed user";

/** Everyone's unfinished jobs, for an administrator. */
export function Queue() {
  const queue = useQuery<Api["Queue"]>({ path: "/queue" });
  const { reload } = queue;
  useEffect(() => {
    const timer = setInterval(reload, REFRESH_MILLISECONDS);
    return () => clearInterval(timer);
  }, [reload]);
  const stop = ({ id }: Entry) =>
    call({ method: "POST", path: route`/jobs/${id}/cancel` }).finally(reload);
  const columns: Column<Entry>[] = [
    { title: "User", key: authorOf, cell: authorOf },
    { title: "Job", cell: ({ type }) => type },
    {
      title: "State",
      cell: ({ status, progress, seconds }) =>
        status === "queued" ? "Waiting" : `${percent(progress)} after ${duration(seconds)}`,
    },
    {
      title: "Memory",
      numeric: true,
      key: (job) => job.memory_bytes,
      cell: (job) => bytes(job.memory_bytes),
    },
    {
      title: "Action",
      cell: (job) => (
        <ConfirmButton
          key={job.id}
          label="Stop"
          question={`Stop this job of ${authorOf(job)}?`}
          onConfirm={() => stop(job)}
        >
          <p>The work done on it so far is lost.</p>
        </ConfirmButton>
      ),
    },
  ];
  return (
    <Await query={queue} what="the jobs">
      {({ items }) => (
        <Table
          label="Unfinished jobs"
          columns={columns}
          rows={items}
          pageSize={10}
          empty="Nothing is running."
        />
      )}
    </Await>
  );
}
