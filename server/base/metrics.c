#include "server/base/metrics.h"

#include "server/base/lock.h"

#include <math.h>

static const double bounds[] = {0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 600, 3600, INFINITY};

typedef struct {
    guint64 at_most[G_N_ELEMENTS(bounds)];
    double sum;
} histogram;

/* Both tables map a list of labels to its histogram. */
struct txs_metrics {
    pthread_mutex_t mutex;
    GHashTable *requests;
    GHashTable *jobs;
};

txs_metrics *txs_metrics_new(void)
{
    txs_metrics *metrics = g_new(txs_metrics, 1);
    pthread_mutex_init(&metrics->mutex, NULL);
    metrics->requests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    metrics->jobs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return metrics;
}

void txs_metrics_free(txs_metrics *metrics)
{
    g_hash_table_unref(metrics->requests);
    g_hash_table_unref(metrics->jobs);
    pthread_mutex_destroy(&metrics->mutex);
    g_free(metrics);
}

static void observe(txs_metrics *metrics, GHashTable *family, const char *labels, double seconds)
{
    TXS_LOCKED(&metrics->mutex);
    histogram *series = g_hash_table_lookup(family, labels);
    if (series == NULL) {
        series = g_new0(histogram, 1);
        g_hash_table_insert(family, g_strdup(labels), series);
    }
    series->sum += seconds;
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++) {
        series->at_most[i] += seconds <= bounds[i];
    }
}

void txs_metrics_count_request(txs_metrics *metrics, const char *method, const char *route,
                               unsigned status, double seconds)
{
    g_autofree char *labels =
        g_strdup_printf("method=\"%s\",route=\"%s\",status=\"%u\"", method, route, status);
    observe(metrics, metrics->requests, labels, seconds);
}

void txs_metrics_count_job(txs_metrics *metrics, const char *type, const char *status,
                           double seconds)
{
    g_autofree char *labels = g_strdup_printf("type=\"%s\",status=\"%s\"", type, status);
    observe(metrics, metrics->jobs, labels, seconds);
}

static void write_heading(GString *out, const char *name, const char *type, const char *help)
{
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_family(GString *out, const char *name, const char *help, GHashTable *family)
{
    const size_t last = G_N_ELEMENTS(bounds) - 1;
    write_heading(out, name, "histogram", help);
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(family), (GCompareFunc)g_strcmp0);
    for (const GList *key = keys; key != NULL; key = key->next) {
        const char *labels = key->data;
        const histogram *series = g_hash_table_lookup(family, labels);
        for (size_t i = 0; i <= last; i++) {
            char bound[16] = "+Inf";
            if (i < last) {
                g_snprintf(bound, sizeof bound, "%g", bounds[i]);
            }
            g_string_append_printf(out, "%s_bucket{%s,le=\"%s\"} %" G_GUINT64_FORMAT "\n", name,
                                   labels, bound, series->at_most[i]);
        }
        g_string_append_printf(out, "%s_sum{%s} %.6f\n%s_count{%s} %" G_GUINT64_FORMAT "\n", name,
                               labels, series->sum, name, labels, series->at_most[last]);
    }
}

void txs_metrics_write(txs_metrics *metrics, GString *out)
{
    TXS_LOCKED(&metrics->mutex);
    write_family(out, "taxashift_request_seconds", "From a request's headers to its end.",
                 metrics->requests);
    write_family(out, "taxashift_job_seconds", "From a job's start to its end.", metrics->jobs);
}

void txs_metrics_write_one(GString *out, const char *name, const char *type, const char *help,
                           double value)
{
    write_heading(out, name, type, help);
    g_string_append_printf(out, "%s %.15g\n", name, value);
}
