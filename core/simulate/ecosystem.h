/* Lotka-Volterra communities with a known network. With x the abundances over their resting levels,
 *
 *   d log x[i] = (growth[i] (1 + courses' effects) + sum over j of links[i][j] x[j]) dt + noise
 *
 * Subjects start far from rest, and share two courses: days 10 to 16 and 27 to 33, of 45. Taxa are
 * named as in simulate.h, and interventions as in trial.h. */
#pragma once

#include "core/base/control.h"
#include "core/study/study.h"

typedef struct {
    /* The design. Everyone is sampled on the first and last day and when a course starts or ends;
     * the other days are a subject's own. */
    size_t taxa;
    size_t hidden_taxa; /* further ones, which take part but are in no table and no load */
    size_t subjects;
    size_t visits;    /* 6 to 46 */
    size_t cage_size; /* consecutive subjects who share half their noise; 1 for no cages */

    /* The community. Standard deviations are of logs, and per root of a day where they add up. */
    double density;    /* the chance that one taxon acts on another */
    double pace;       /* multiplies every rate; at 1, taxa return to rest in one to three days */
    double noise_sd;   /* each taxon's own */
    size_t factors;    /* noises that move many taxa at once */
    double loading_sd; /* of a taxon's weight on each */
    double factor_memory; /* the days for which such a push lasts, or 0 */
    double day_sd;        /* of noise that all subjects share */
    double subject_sd;    /* of a subject's growth rates, as a share of the usual ones */

    /* The measurement. */
    size_t twins; /* for communities without links: the last taxa only count the first again */
    double reads;
    double sample_sd; /* of each taxon in each sample, beyond the counting */
    double load_sd;
} txs_ecosystem_settings;

/* 20 taxa with a tenth of the possible links, in 10 subjects with 30 visits each. */
txs_ecosystem_settings txs_ecosystem_defaults(void);

typedef struct {
    txs_study *study;
    /* [target][source], of the measured taxa: the change in growth per day when the source gains
     * its resting abundance. Exactly 0 where there is no link. */
    double *links;
} txs_ecosystem;

/* Fails if the links are too dense for a stable community. Clearing is safe after a failure. */
bool txs_ecosystem_init(txs_ecosystem *ecosystem, const txs_ecosystem_settings *settings,
                        uint64_t seed, txs_control control, GError **error);
void txs_ecosystem_clear(txs_ecosystem *ecosystem);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_ecosystem, txs_ecosystem_clear)
