/* Jobs: a spec goes in and a result comes out, with no sockets and no SQL.
 *
 * Every job is check, plan, tasks, merge. The plan is a pure function of the checked spec and of
 * what the host lends, so another process can repeat it and run any of the tasks. A task's output
 * is bytes, and the merge gets them by index, whatever the order in which they ended. */
#pragma once

#include "api/base/output.h"
#include "api/base/support.h"
#include "core/base/control.h"
#include "core/model/learner.h"
#include "core/study/study.h"

/* Turns the ids in a spec into what they name, or fails with TXS_ERROR_NOT_FOUND. The caller owns
 * all that is returned. The hooks are called during check and plan only, on the calling thread. */
typedef struct {
    void *context;
    txs_study *(*open_study)(void *context, const char *id, GError **error);
    GBytes *(*open_file)(void *context, const char *id, char **name, GError **error);
    /* The state of a `fit` job that succeeded, and its checked spec. */
    GBytes *(*open_fit)(void *context, const char *id, json_t **spec, GError **error);
    /* The most memory that one job may need, in bytes; 0 for no limit. */
    size_t memory_limit;
} txs_host;

typedef struct {
    const char *name;
    const char *schema; /* of its spec, in the OpenAPI document */
    /* Gets a spec that fits the schema. Checks its names against the study, fills in the defaults
     * that depend on it, and estimates the cost, with `bytes` for one task at a time. Is quick. */
    bool (*check)(json_t *spec, const txs_host *host, txs_cost *cost, GError **error);
    /* Returns the job's private plan. The spec outlives it. */
    void *(*plan)(const json_t *spec, const txs_host *host, txs_control control, size_t *num_tasks,
                  GError **error);
    /* Thread-safe. May be NULL if the plan lists no tasks. */
    GBytes *(*run_task)(const void *plan, size_t index, txs_control control, GError **error);
    bool (*merge)(void *plan, GBytes *const *task_outputs, txs_control control, txs_output *output,
                  GError **error);
    void (*free_plan)(void *plan);
    /* Writes the result's main table, or the one that the query's `table` names; NULL if the type
     * has none. The result may be one of any earlier format. */
    void (*table)(const txs_output *output, const json_t *query, txs_writer *writer);
    const char *const *tables; /* the names that `table` may give, ending with NULL; or NULL */
    const char *long_lists[TXS_MOST_LONG_LISTS + 1];
    /* Changes a stored result as a query asks (`fdr`, `confidence`, `mirrors`); NULL if the type
     * takes no parameter but `format`. */
    bool (*revise)(txs_output *output, const json_t *query, txs_control control, GError **error);
    bool narrows; /* whether a query may also name a `measurement` and a `taxon` */
    /* A new list of the ids of the uploads that a spec names; NULL if the type reads none. */
    json_t *(*files)(const json_t *spec);
    /* Its line in the design check; NULL if it has none. */
    txs_support (*support)(const txs_design_facts *facts, GError **error);
    bool makes_study;
    const char *other_dataset; /* a field that names one, besides `dataset` and `fit.dataset` */
} txs_job_type;

/* A new list of the design check's lines, one for each type that has one. */
json_t *txs_jobs_supported(const txs_design_facts *facts, GError **error);

/* NULL if there is none of that name. */
const txs_job_type *txs_job_type_find(const char *name);

/* Checks a user's spec, and fills in every default in place. Refuses a job that would need more
 * than the host's memory limit. */
bool txs_job_check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error);

/* The refusal says what this spec could ask less of. */
bool txs_job_fits(const json_t *spec, txs_cost cost, size_t memory_limit, GError **error);

typedef struct txs_job txs_job;

/* Each of the three stages reports its own progress from 0 to at most the control's weight. */
txs_job *txs_job_plan(const json_t *checked_spec, const txs_host *host, txs_control control,
                      GError **error);
size_t txs_job_num_tasks(const txs_job *job);
GBytes *txs_job_run_task(const txs_job *job, size_t index, txs_control control, GError **error);
/* Adds `type` and `version` to the result. */
bool txs_job_merge(txs_job *job, GBytes *const *task_outputs, txs_control control,
                   txs_output *output, GError **error);
void txs_job_free(txs_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_job, txs_job_free)
