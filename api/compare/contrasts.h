/* The columns of a comparison: each arm against the control, and the patterns across arms. */
#pragma once

#include "api/analysis/select_spec.h"

#define TXS_MOST_CONTRASTS 100

typedef enum {
    TXS_ARM,
    TXS_TREND,
    TXS_INTERACTION,
} txs_contrast_type;

typedef struct {
    txs_contrast_type type;
    char *name;
    json_t *scenarios; /* as a spec gives them; the others are set against the first */
    json_t *arms;      /* the names of those */
    double *weights;   /* [scenario] */
} txs_planned_contrast;

/* A new list of txs_planned_contrast *, the arms first; or NULL, with a fault, if there are none
 * or too many. `notices` may be NULL. */
GPtrArray *txs_contrasts_plan(const txs_select_spec *select, const json_t *spec, GPtrArray *notices,
                              GError **error);

/* The spec's question, with the contrast's scenarios. Clear it also after a fault. */
txs_question txs_contrast_question(const txs_planned_contrast *contrast,
                                   const txs_select_spec *select, const json_t *spec,
                                   GError **error);
