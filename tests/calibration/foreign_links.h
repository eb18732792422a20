/* Communities with known links that share no dynamics or measurement with core/simulate. */
#pragma once

#include "core/simulate/ecosystem.h"

/* How a source acts, given its abundance x over its capacity. */
typedef enum {
    IN_PROPORTION, /* x */
    SATURATING,    /* 2 x / (1 + x) */
    BY_LOGARITHM,  /* 1 + log x */
} link_form;

/* All subjects are sampled on the same days. Standard deviations are of logs. */
typedef struct {
    size_t taxa;
    size_t subjects;
    size_t days;
    size_t gap; /* in days, between visits */

    link_form form;
    bool in_daily_steps; /* Ricker's map, in place of continuous time */
    double density;
    double strength; /* the mean size of a link, as a share of a taxon's pull on itself */
    double growth;   /* per day; a taxon's is a half to one and a half times this */
    double capacity_sd;
    double start_sd;     /* between subjects on day 0 */
    double noise_sd;     /* per root of a day */
    size_t invasion_day; /* before which the first taxon is absent; 0 for no invasion */
    /* Whether all get a course in the second and the fourth fifth of the study. Each changes the
     * growth of a third of the taxa, and that effect builds up and fades over days. */
    bool courses;

    double reads;
    double precision; /* of the Dirichlet-multinomial reads */
    double load_sd;
} foreign_settings;

txs_ecosystem draw_foreign_community(const foreign_settings *settings, uint64_t seed);
