/* Counters for Prometheus. Label values must come from the program, never from a user. */
#pragma once

#include <glib.h>

typedef struct txs_metrics txs_metrics;

txs_metrics *txs_metrics_new(void);
void txs_metrics_free(txs_metrics *metrics);

void txs_metrics_count_request(txs_metrics *metrics, const char *method, const char *route,
                               unsigned status, double seconds);
void txs_metrics_count_job(txs_metrics *metrics, const char *type, const char *status,
                           double seconds);

/* Appends the counters, in the text format. */
void txs_metrics_write(txs_metrics *metrics, GString *out);

/* Appends a metric without labels. `type` is "gauge" or "counter". */
void txs_metrics_write_one(GString *out, const char *name, const char *type, const char *help,
                           double value);
