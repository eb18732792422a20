/* Whether the design can tell a contrast from the passing of time, and from other interventions. */
#pragma once

#include "core/study/prepare.h"

/* The share of its information that a contrast keeps once the other interventions are allowed
 * for, and once time is too. NaN if it involves an intervention that never varies. */
typedef struct {
    double own;
    double time;
} txs_shares;

/* Sets the time basis, shares and drift of a preparation whose panel is set, so that they suit all
 * the contrasts in `directions`, [contrast][intervention]. Returns their smallest shares. Without
 * any, each intervention is a contrast. */
txs_shares txs_time_terms_suit(txs_prepared *prepared, const double *directions, size_t count);

/* The same for each intervention marked in `contrast`, or for all if it is NULL. */
void txs_time_terms_choose(txs_prepared *prepared, const bool *contrast);

/* The smallest shares of the contrasts in a panel, which must have a series. */
txs_shares txs_contrast_shares(const txs_panel *panel, const double *directions, size_t count);

/* The shift of 1 to `most` steps, either way, by which one intervention repeats another; or 0. */
long txs_find_fixed_offset(const txs_panel *panel, size_t first, size_t second, long most);
