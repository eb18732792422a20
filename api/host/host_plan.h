/* The plan of a host job: the designs and the adjusted taxa that its measurements share. */
#pragma once

#include "api/analysis/select_spec.h"
#include "core/design/arms.h"
#include "core/host/association.h"
#include "core/host/response.h"

typedef struct {
    size_t place; /* among those asked for */
    const txs_covariate *column;
    txs_scale_kind scale; /* as asked */
    txs_relation relation;
    size_t pattern; /* 0 if the table's design suits it; else shared by those with the same gaps */
} txs_asked_measurement;

typedef struct {
    txs_select_spec select;
    GPtrArray *notices;
    txs_analysis *analysis; /* of the taxa */
    GArray *tested;         /* size_t: the taxa that are related to the measurements */
    txs_measured_table measured;
    txs_measured_design *shared; /* of all the table's rows */
    char **arms;                 /* [subject] */
    double *since;               /* [row of that design]: the time since the start, or NaN */
    txs_adjusted_taxa *adjusted[TXS_NUM_RELATIONS]; /* NULL where no measurement needs them */
    GArray *asked;                                  /* txs_asked_measurement, by pattern */
} txs_host_plan;

/* The spec's measurements in its order, as a new list of txs_asked_measurement; NULL with faults.
 */
GArray *txs_measurements_asked(const json_t *spec, const txs_study *study, GError **error);

txs_host_plan *txs_host_plan_new(const json_t *spec, const txs_host *host, txs_control control,
                                 GError **error);
void txs_host_plan_free(txs_host_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_host_plan, txs_host_plan_free)

/* The p-value up to which pairs are listed, and the most that one measurement may list. */
double txs_listed_p(double pairs);
size_t txs_most_listed(size_t measurements, size_t taxa);
