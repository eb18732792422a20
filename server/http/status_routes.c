#include "api/base/schema.h"
#include "server/base/machine.h"
#include "server/http/handlers.h"

#include <glib/gstdio.h>
#include <time.h>

bool txs_get_health(txs_request *request, GError **error G_GNUC_UNUSED)
{
    return txs_reply_json(request, 200,
                          json_pack("{s:s, s:s}", "status", "ok", "version", TXS_VERSION));
}

bool txs_get_openapi(txs_request *request, GError **error G_GNUC_UNUSED)
{
    return txs_reply_constant(request, TXS_JSON_TYPE, g_bytes_ref(txs_openapi_text()));
}

static double database_bytes(const txs_settings *settings)
{
    g_autofree char *path = g_build_filename(settings->data, TXS_DATABASE_NAME, NULL);
    GStatBuf file;
    return g_stat(path, &file) == 0 ? (double)file.st_size : 0;
}

bool txs_get_metrics(txs_request *request, GError **error G_GNUC_UNUSED)
{
    txs_service *service = request->service;
    txs_scheduler_load load = txs_runner_load(service->runner);
    const struct {
        const char *name;
        const char *help;
        double value;
    } gauges[] = {
        {"taxashift_workers", "Threads for analyses.", (double)load.workers},
        {"taxashift_busy_workers", "Workers that are computing.", (double)load.busy_workers},
        {"taxashift_queued_jobs", "Jobs that have not started.", (double)load.queued_jobs},
        {"taxashift_running_jobs", "Jobs that have started.", (double)load.running_jobs},
        {"taxashift_cluster_jobs", "Running jobs on the cluster.", (double)load.cluster_jobs},
        {"taxashift_reserved_bytes", "Memory granted to running jobs.", load.reserved_bytes},
        {"taxashift_taken_bytes", "Memory taken by jobs, requests and connections.",
         (double)txs_memory_get(service->budget).taken},
        {"taxashift_cache_bytes", "Memory of cached datasets.",
         (double)txs_study_cache_bytes(service->cache)},
        {"taxashift_database_bytes", "Size of the database.", database_bytes(service->settings)},
        {"taxashift_free_disk_bytes", "Space left for the data folder.",
         (double)txs_store_free_disk(service->store)},
        {"process_resident_memory_bytes", "Resident memory, without that of analyses.",
         (double)txs_memory_use_now().resident},
    };
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(gauges); i++) {
        txs_metrics_write_one(text, gauges[i].name, "gauge", gauges[i].help, gauges[i].value);
    }
    txs_metrics_write_one(text, "process_cpu_seconds_total", "counter",
                          "Processor time, without that of analyses.",
                          (double)clock() / CLOCKS_PER_SEC);
    txs_metrics_write(service->metrics, text);
    return txs_reply_bytes(request, "text/plain; version=0.0.4; charset=utf-8",
                           g_string_free_to_bytes(text));
}
