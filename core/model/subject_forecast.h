/* What comes next for the subjects of a study, under their recorded courses or a scenario's. */
#pragma once

#include "core/model/forecast_request.h"

/* Pointers are borrowed. */
typedef struct {
    const txs_model *model;
    txs_lags lags;
    const txs_recipe *recipe;
    const txs_study *study;
    const txs_panel *panel;    /* of that study, with no sample from after an origin */
    const double *origins;     /* [subject]; INFINITY for its last sample */
    const GPtrArray *scenario; /* a list of courses per intervention of the recipe, or NULL */
    const double *times;       /* ascending; they and the scenario count from the origin */
    size_t num_times;
} txs_study_forecast;

typedef struct {
    const txs_series *series;
    double *times;      /* in the study's time */
    size_t *lags;       /* [time]: the whole steps since the last sample, less one */
    double *values;     /* [time][taxon] */
    bool *extrapolated; /* [time], or NULL if the learner cannot say */
} txs_subject_forecast;

/* A new list with a txs_subject_forecast per series. */
GArray *txs_forecast_subjects(const txs_study_forecast *asked, txs_control control,
                              GPtrArray *notices, GError **error);
