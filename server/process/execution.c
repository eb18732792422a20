#include "server/process/execution.h"

typedef struct {
    txs_execution stages;
    txs_job *job;
    GPtrArray *outputs;
} local_job;

static bool plan(txs_execution *self, const json_t *spec, const txs_host *host, txs_control control,
                 size_t *num_tasks, GError **error)
{
    local_job *local = (local_job *)self;
    local->job = txs_job_plan(spec, host, control, error);
    *num_tasks = local->job != NULL ? txs_job_num_tasks(local->job) : 0;
    g_ptr_array_set_size(local->outputs, (int)*num_tasks);
    return local->job != NULL;
}

static bool run_task(txs_execution *self, size_t index, txs_control control, GError **error)
{
    local_job *local = (local_job *)self;
    local->outputs->pdata[index] = txs_job_run_task(local->job, index, control, error);
    return local->outputs->pdata[index] != NULL;
}

static bool add_output(txs_execution *self, size_t index, GBytes *output,
                       GError **error G_GNUC_UNUSED)
{
    ((local_job *)self)->outputs->pdata[index] = g_bytes_ref(output);
    return true;
}

static void free_plan(local_job *local)
{
    g_ptr_array_set_size(local->outputs, 0);
    g_clear_pointer(&local->job, txs_job_free);
}

static bool merge(txs_execution *self, txs_control control, txs_output *output, GError **error)
{
    local_job *local = (local_job *)self;
    bool merged =
        txs_job_merge(local->job, (GBytes **)local->outputs->pdata, control, output, error);
    free_plan(local);
    return merged;
}

static void free_execution(txs_execution *self)
{
    local_job *local = (local_job *)self;
    free_plan(local);
    g_ptr_array_unref(local->outputs);
    g_free(local);
}

txs_execution *txs_execution_here(void)
{
    local_job *local = g_new(local_job, 1);
    *local = (local_job){{plan, run_task, add_output, merge, free_execution},
                         NULL,
                         g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    return &local->stages;
}
