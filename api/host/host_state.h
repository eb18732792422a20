/* What a host job keeps, so that its result can be written again at another false discovery rate,
 * or for one measurement or pair. The tasks' outputs are parts of it. */
#pragma once

#include "core/host/adjusted_taxa.h"
#include "core/host/scale.h"

typedef struct {
    size_t place; /* among the measurements asked for */
    char *name;
    txs_measured_scale scale;
    double p; /* NaN if it could not be tested; the phrase and the methods are then empty */
    bool causal;
    char *phrase;
    char *methods;
    char *outcome;   /* as JSON, but for what depends on the other measurements */
    char *findings;  /* likewise */
    char *sentences; /* for the summary, if it is selected */
    size_t num_values;
    double *values; /* [visit of the state], as given; NaN where there is none */

    txs_relation relation;
    size_t num_pairs; /* that were tested; the rest is zero without any */
    size_t num_points;
    size_t num_units;
    double df;
    double shift;
    size_t num_adjusted;
    double *adjusted; /* [row of the adjusted taxa] */
} txs_host_entry;

void txs_host_entry_free(txs_host_entry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_host_entry, txs_host_entry_free)

/* It holds doubles only, so that a list is stored as an array of those. */
typedef struct {
    double measurement; /* its place */
    double taxon;
    double effect;
    double se;
    double p;
    double q;
} txs_host_pair;

/* The smallest p-value first. */
int txs_compare_pairs(const void *left, const void *right);

typedef struct {
    GPtrArray *entries; /* txs_host_entry * */
    GArray *pairs;      /* txs_host_pair */
} txs_host_findings;

txs_host_findings txs_host_findings_new(void);
void txs_host_findings_clear(txs_host_findings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_host_findings, txs_host_findings_clear)

GBytes *txs_host_findings_encode(const txs_host_findings *findings);
/* Appends to those that are there. */
bool txs_host_findings_decode(txs_host_findings *findings, GBytes *bytes, GError **error);

/* Lists of names end with NULL. */
typedef struct {
    txs_host_findings findings; /* by place, and by p-value */
    char *methods;              /* up to the sentences on the lists */
    char **taxa;
    char **labels;
    char **subjects;
    char **arms; /* [subject] */
    /* The visits at which hosts were measured. */
    size_t num_visits;
    size_t *visit_subjects;
    double *times;
    double *since;
    GBytes *adjusted[TXS_NUM_RELATIONS]; /* encoded taxa, or NULL */
} txs_host_state;

/* A state is counted by reference. */
txs_host_state *txs_host_state_new(void);
void txs_host_state_free(txs_host_state *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_host_state, txs_host_state_free)

/* Whether its findings fit its visits and taxa. */
bool txs_host_state_is_whole(const txs_host_state *state);

GBytes *txs_host_state_encode(const txs_host_state *state);
/* Checks every index. */
txs_host_state *txs_host_state_decode(GBytes *bytes, GError **error);
