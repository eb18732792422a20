/* The units are ordered by what they got, and each pair of neighbours is parted at random. */
#include "core/design/splits.h"

#include "core/base/random.h"

#include <math.h>

enum {
    MOST_REPEATS = 200, /* of splits already drawn, before the distinct ones count as used up */
    NUM_KEYS = 4,
};

typedef struct {
    size_t unit;
    double keys[NUM_KEYS]; /* the interventions that it got, its host, its start, and a lot */
} ranked_unit;

static int by_keys(const void *left, const void *right)
{
    const double *first = ((const ranked_unit *)left)->keys;
    const double *second = ((const ranked_unit *)right)->keys;
    size_t k = 0;
    while (k + 1 < NUM_KEYS && first[k] == second[k]) {
        k++;
    }
    return (first[k] > second[k]) - (first[k] < second[k]);
}

static GArray *rank_units(const txs_design *design)
{
    const txs_covariate *moderator = design->question->moderator;
    GArray *units = g_array_new(FALSE, FALSE, sizeof(ranked_unit));
    for (size_t u = 0; u < design->units.count; u++) {
        size_t m = design->first_members[u];
        if (m == design->first_members[u + 1]) {
            continue;
        }
        double host = moderator != NULL ? moderator->values[design->members[m]->subject] : 0;
        ranked_unit own = {u, {0, isnan(host) ? INFINITY : host, txs_design_start(design, m), 0}};
        for (size_t d = 0; d < design->study->num_interventions; d++) {
            bool got = false;
            for (size_t mate = m; mate < design->first_members[u + 1]; mate++) {
                got |= txs_design_exposes(design, d, design->members[mate]);
            }
            own.keys[0] = 2 * own.keys[0] + got;
        }
        g_array_append_val(units, own);
    }
    return units;
}

static GBytes *draw(GArray *units, size_t num_units, const gsl_rng *stream)
{
    ranked_unit *ranked = (ranked_unit *)units->data;
    for (size_t k = 0; k < units->len; k++) {
        ranked[k].keys[NUM_KEYS - 1] = gsl_rng_uniform(stream);
    }
    g_array_sort(units, by_keys);
    bool *first = g_new0(bool, num_units);
    size_t lowest = SIZE_MAX;
    for (size_t k = 0; k < units->len; k++) {
        first[ranked[k].unit] =
            k % 2 == 0 ? gsl_rng_uniform(stream) < 0.5 : !first[ranked[k - 1].unit];
        lowest = MIN(lowest, ranked[k].unit);
    }
    /* A split and its mirror image are the same. */
    bool mirrored = first[lowest];
    for (size_t k = 0; k < units->len; k++) {
        first[ranked[k].unit] ^= mirrored;
    }
    return g_bytes_new_take(first, num_units);
}

txs_splits txs_splits_of(const txs_design *design, size_t wanted, uint64_t seed)
{
    if (wanted == 0 || txs_design_count_units(design, design->exposed) < 2) {
        return (txs_splits){0};
    }
    g_autoptr(GArray) units = rank_units(design);
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "split", 0);
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    GByteArray *halves = g_byte_array_new();
    for (size_t repeats = 0; g_hash_table_size(seen) < wanted && repeats < MOST_REPEATS;) {
        GBytes *split = draw(units, design->units.count, stream);
        bool is_new = g_hash_table_add(seen, split);
        g_byte_array_append(halves, g_bytes_get_data(split, NULL),
                            is_new ? (guint)design->units.count : 0);
        repeats = is_new ? 0 : repeats + 1;
    }
    return (txs_splits){g_hash_table_size(seen), (bool *)g_byte_array_free(halves, FALSE)};
}

void txs_splits_clear(txs_splits *splits)
{
    g_clear_pointer(&splits->first_halves, g_free);
}
