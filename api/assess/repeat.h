/* For the jobs that repeat a selection. They run the select job itself, so they cannot differ. */
#pragma once

#include "api/base/job.h"

/* The result of a select spec on `study`, whatever dataset the spec names. Takes the spec. */
json_t *txs_repeat_select(const txs_study *study, json_t *spec, txs_control control,
                          GError **error);

/* Whether the error says that the study cannot answer the question. If so, moves its sentence to
 * *reason, which the caller frees, and clears it. */
bool txs_take_refusal(GError **error, char **reason);
