/* A second test of the shapes, for sparse counts. A logarithm turns a few reads against none into a
 * jump, and a subject without the taxon into evidence that nothing moved. So each subject's taxon
 * is taken on a scale of its own, and counts by how well it could show a change.
 *
 * That scale depends on all of a subject's visits, so a response at one leaks into the others. It
 * tells whether a taxon responded, and not when or by how much. */
#pragma once

#include "core/design/sides.h"
#include "core/select/effects.h"
#include "core/select/shapes.h"

/* It takes concurrent controls, baselines, and abundances that have zeros. */
bool txs_own_scale_suits(const txs_curves *curves, const txs_sides *sides);

/* The shapes' heights on that scale, judged against the taxa that were typical on the common one,
 * whose last contrasts are the same shapes. Clearing is safe after a failure. */
bool txs_own_scale_test(txs_effects *effects, const txs_curves *curves, const txs_shapes *shapes,
                        const txs_effects *common, txs_control control, GError **error);
