#include "api/base/job.h"

#include "api/base/schema.h"
#include "api/job_table.h"

#define DECLARE(name) extern const txs_job_type txs_job_##name;
#define ADDRESS(name) &txs_job_##name,
#define NAME(name) #name,
TXS_JOB_TYPES(DECLARE)
static const txs_job_type *const job_types[] = {TXS_JOB_TYPES(ADDRESS) NULL};
static const char *const job_type_names[] = {TXS_JOB_TYPES(NAME) NULL};

struct txs_job {
    const txs_job_type *type;
    json_t *spec;
    void *plan;
    size_t num_tasks;
};

const txs_job_type *txs_job_type_find(const char *name)
{
    gssize row = name != NULL ? txs_find_name(job_type_names, name) : -1;
    return row >= 0 ? job_types[row] : NULL;
}

json_t *txs_jobs_supported(const txs_design_facts *facts, GError **error)
{
    g_autoptr(json_t) lines = json_array();
    for (const txs_job_type *const *type = job_types; *type != NULL && *error == NULL; type++) {
        if ((*type)->support != NULL) {
            txs_support own = (*type)->support(facts, error);
            json_array_append_new(lines,
                                  json_pack("{s:s, s:b, s:s?}", "type", (*type)->name, "supported",
                                            own.supported, "message", own.message));
            g_free(own.message);
        }
    }
    return *error == NULL ? g_steal_pointer(&lines) : NULL;
}

static const txs_job_type *type_of(const json_t *spec, GError **error)
{
    const txs_job_type *type = txs_job_type_find(txs_json_get_text(spec, "type"));
    if (type == NULL) {
        g_autofree char *names = g_strjoinv(", ", (char **)job_type_names);
        txs_add_fault(error, TXS_FIELD("type"), "invalid_value",
                      "A job is an object whose type is one of: %s.", names);
        txs_error_offer(*error, job_type_names);
    }
    return type;
}

bool txs_job_check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error)
{
    *cost = (txs_cost){0};
    const txs_job_type *type = type_of(spec, error);
    if (type == NULL || !txs_schema_apply(type->schema, spec, "", error) ||
        !type->check(spec, host, cost, error)) {
        return false;
    }
    return txs_job_fits(spec, *cost, host->memory_limit, error);
}

static bool is_boosted(const json_t *spec)
{
    const char *learner = txs_json_get_text(json_object_get(spec, "model"), "learner");
    return learner != NULL && txs_learner_find(learner)->adds_to_curves;
}

bool txs_job_fits(const json_t *spec, txs_cost cost, size_t memory_limit, GError **error)
{
    if (memory_limit > 0 && cost.bytes > (double)memory_limit) {
        g_autofree char *needed = g_format_size((guint64)MIN(cost.bytes, 1e18));
        g_autofree char *limit = g_format_size(memory_limit);
        const json_t *fit = json_object_get(spec, "fit");
        const json_t *training = json_is_object(fit) ? fit : spec;
        bool filters =
            json_object_get(json_object_get(training, "prepare"), "min_prevalence") != NULL;
        return txs_fail(
            error, TXS_ERROR_LIMIT,
            "This job needs about %s of memory, and the limit (--max-memory) is %s. Ask for fewer "
            "taxa%s, subjects or times%s.",
            needed, limit, filters ? " (a higher least prevalence, or a broader rank)" : "",
            is_boosted(training) ? ", or take the response curves" : "");
    }
    return true;
}

txs_job *txs_job_plan(const json_t *checked_spec, const txs_host *host, txs_control control,
                      GError **error)
{
    g_autoptr(txs_job) job = g_new0(txs_job, 1);
    job->spec = json_deep_copy(checked_spec);
    job->type = type_of(job->spec, error);
    if (job->type != NULL) {
        job->plan = job->type->plan(job->spec, host, control, &job->num_tasks, error);
    }
    return job->plan != NULL ? g_steal_pointer(&job) : NULL;
}

size_t txs_job_num_tasks(const txs_job *job)
{
    return job->num_tasks;
}

GBytes *txs_job_run_task(const txs_job *job, size_t index, txs_control control, GError **error)
{
    g_assert(index < job->num_tasks);
    return job->type->run_task(job->plan, index, control, error);
}

bool txs_job_merge(txs_job *job, GBytes *const *task_outputs, txs_control control,
                   txs_output *output, GError **error)
{
    *output = (txs_output){0};
    if (!job->type->merge(job->plan, task_outputs, control, output, error)) {
        txs_output_clear(output);
        return false;
    }
    json_object_set_new(output->result, "type", json_string(job->type->name));
    json_object_set_new(output->result, "version", json_string(TXS_VERSION));
    return true;
}

void txs_job_free(txs_job *job)
{
    if (job->plan != NULL) {
        job->type->free_plan(job->plan);
    }
    json_decref(job->spec);
    g_free(job);
}
