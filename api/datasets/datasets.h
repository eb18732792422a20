/* Datasets, below the HTTP layer. The `import` job makes a study; these functions answer questions
 * about an upload or a study. They are thread-safe, and may take seconds on large input. Those
 * on a study reserve their memory from the control, which for some is the writer's.
 *
 * Each checks its `request` against the schema named, and fills in the defaults in place. HDF5 is
 * read in a child process that main must start; see core/import/sandbox.h. */
#pragma once

#include "api/base/job.h"

/* The `import` spec for a DatasetRequest, as a new object with its defaults filled in. */
json_t *txs_dataset_import_spec(json_t *request, GError **error);

/* The file ids of a DatasetRequest or an ImportSpec, as a new list of the JSON strings that stand
 * in the request itself: json_string_set on an entry rewrites the request. */
json_t *txs_dataset_file_ids(const json_t *request);

/* A new DatasetFacts. */
json_t *txs_dataset_describe(const txs_study *study);

/* Puts `import_again` notices first in a Dataset that an earlier release may have misread. */
void txs_dataset_flag_outdated(json_t *dataset);

/* PreviewQuery to FilePreview. `name` is for messages only; a `memory_limit` of 0 is none. */
json_t *txs_file_preview(GBytes *file, const char *name, json_t *request, size_t memory_limit,
                         txs_control control, GError **error);

/* DesignRequest to Design. */
json_t *txs_dataset_design(const txs_study *study, json_t *request, txs_control control,
                           GError **error);

/* Writes a Series for a SeriesRequest, or TSV if the request's `format` is then "tsv". */
bool txs_dataset_series(const txs_study *study, json_t *request, txs_writer *writer,
                        GError **error);

/* Writes a PreparedTable for a TableRequest, or TSV if its `format` is then "tsv". */
bool txs_dataset_table(const txs_study *study, json_t *request, txs_writer *writer, GError **error);

/* Takes one file of an export. The arguments are borrowed. */
typedef bool (*txs_file_sink)(void *context, const char *name, GBytes *content, GError **error);

/* Writes a study as tidy files: counts.csv and samples.csv, and one for each other kind of input
 * that it needs. Returns a new DatasetRequest, with those names for ids, that imports them. */
json_t *txs_dataset_export(const txs_study *study, txs_file_sink sink, void *context,
                           GError **error);
