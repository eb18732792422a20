import { call, route } from "../../api/client";
import { useAllPages } from "../../api/hooks";
import type { Api } from "../../api/types";
import { bytes, dateTime } from "../../text/format";
import { ConfirmButton } from "../../ui/Dialog";
import { Await } from "../../ui/feedback";
import { type Column, Table } from "../../ui/Table";

type Upload = Api["File"];

export function Uploads({ onDeleted }: { onDeleted: () => void }) {
  const files = useAllPages<Upload>("/files");
  const remove = async ({ id }: Upload) => {
    await call({ method: "DELETE", path: route`/files/${id}` });
    files.reload();
    onDeleted();
  };
  const columns: Column<Upload>[] = [
    { title: "File", key: ({ name }) => name, cell: ({ name }) => name },
    { title: "Size", numeric: true, key: (file) => file.bytes, cell: (file) => bytes(file.bytes) },
    { title: "Uploaded", cell: ({ created }) => dateTime(created) },
    {
      title: "Kept",
      key: ({ expires }) => expires,
      cell: ({ expires }) => (expires === null ? "With its study" : `Until ${dateTime(expires)}`),
    },
    {
      title: "Action",
      cell: (file) =>
        file.expires !== null && (
          <ConfirmButton
            key={file.id}
            label="Delete"
            question={`Delete ${file.name}?`}
            onConfirm={() => remove(file)}
          >
            <p>No study uses it. An import that you have not finished would need it again.</p>
          </ConfirmButton>
        ),
    },
  ];
  return (
    <Await query={files} what="your uploads">
      {(rows) => (
        <Table label="Uploads" columns={columns} rows={rows} pageSize={10} empty="No uploads." />
      )}
    </Await>
  );
}
