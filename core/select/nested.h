/* Terms that cost power are kept only where the abundances ask for them. Each choice compares a fit
 * with those terms against one without, in all taxa. */
#pragma once

#include "core/model/noise.h"

/* Without a control arm the hosts' own drift is costly, and staggered starts average it out. There
 * its terms are dropped if neither the taxa together nor any one shows a sign of it. */
bool txs_trim_host_drift(txs_design *design, txs_noise noise, txs_control control, GError **error);

/* Adds to `needed` the curves that the design lacks: where responses are plainly not in proportion
 * to the doses, or those to repeated courses or two interventions plainly do not add. */
bool txs_find_own_curves(const txs_design *design, txs_noise noise, txs_control control,
                         txs_own_curves *needed, GError **error);
