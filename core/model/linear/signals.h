/* From the population's curves to one subject: its expected value at a time, and the signals that
 * tell how far its median lies from that. All signals are in the units of the values. */
#pragma once

#include "core/model/forecast_request.h"
#include "core/model/linear/population.h"

enum {
    TXS_NUM_SIGNALS = 18
};

/* Gets one time's expected values, [taxon], and signals, [signal][taxon]. */
typedef void (*txs_signal_sink)(void *data, size_t time, const double *expected,
                                const double *signals);

/* Calls `sink` for each of the request's times. No visit after the origin is read. */
void txs_signals_find(const txs_population *population, const txs_terms *terms,
                      const txs_panel *panel, const txs_forecast_request *request,
                      txs_signal_sink sink, void *data);
