/* Whether the design can tell an intervention from the passing of time. */
#pragma once

#include "core/study/prepare.h"

/* Sets the time basis, the shares and the drift of a preparation whose panel is set. */
void txs_time_terms_choose(txs_prepared *prepared, const bool *contrast);
