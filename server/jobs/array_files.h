/* The files that the daemon and the elements of an array pass in a job's folder:
 *
 *   input       the spec, the snapshot, and the numbers of tasks and elements
 *   N.output    the outputs of element N's tasks, or the fault that they found in the job
 *   N.progress  the fraction of element N that is done
 *
 * Each appears whole or not at all, and only its owner can read it. */
#pragma once

#include "server/jobs/snapshot.h"

/* Element `element` has the tasks from this one up to the next element's first. */
size_t txs_array_first_task(size_t num_tasks, size_t num_elements, size_t element);

GBytes *txs_array_encode_input(const json_t *spec, const txs_snapshot *snapshot, size_t num_tasks,
                               size_t num_elements);

GBytes *txs_array_file_read(const char *folder, const char *name, GError **error);
bool txs_array_file_write(const char *folder, const char *name, GBytes *bytes, GError **error);

/* 0 if the element has said nothing. */
double txs_array_read_progress(const char *folder, size_t element);

/* Fills `count` outputs, or none. Fails with TXS_ERROR_CORRUPT if the file is unreadable or answers
 * an input with another checksum, and else with the element's own error. */
bool txs_array_read_output(const char *folder, size_t element, const char *checksum,
                           GBytes **outputs, size_t count, GError **error);

char *txs_array_checksum(GBytes *input);

/* The node's side: reads the input, plans, runs the element's tasks and writes their output. Fails
 * only where another try might succeed. Stops if the folder is removed. */
bool txs_array_run_element(const char *folder, size_t element, int workers, GError **error);
