#include "core/community/arrangements.h"

#include "core/base/numeric.h"
#include "core/base/random.h"

#include <gsl/gsl_sf_gamma.h>
#include <math.h>
#include <string.h>

/* The share of the difference that shuffling cannot touch: what is left of it once all units are
 * put on one side. */
static double share_within(const txs_unit_contrast *contrasts, size_t count)
{
    double untouched = 0;
    double whole = 0;
    for (const txs_unit_contrast *own = contrasts; own < contrasts + count; own++) {
        size_t parts = own->parts->len;
        g_autofree double *signal = txs_unit_contrast_signal(own);
        g_autofree double *sides = txs_zeros(parts);
        for (size_t u = 0; u < parts; u++) {
            sides[u] = g_array_index(own->parts, txs_part, u).side;
        }
        txs_unit_contrast_adjust(own, sides, 1);
        untouched += txs_dot(sides, sides, parts);
        whole += txs_dot(signal, signal, parts);
    }
    return untouched / whole;
}

static int by_block(const void *left, const void *right)
{
    const txs_part *one = left;
    const txs_part *other = right;
    return (one->block > other->block) - (one->block < other->block);
}

/* Every unit once, by block, with the side that it first had. Sets the places. */
static GArray *list_units(txs_arrangements *arrangements, const txs_unit_contrast *contrasts,
                          size_t count)
{
    size_t end = 0;
    for (size_t k = 0; k < count; k++) {
        const GArray *parts = contrasts[k].parts;
        end = MAX(end, g_array_index(parts, txs_part, parts->len - 1).unit + 1);
    }
    GArray *units = g_array_new(FALSE, FALSE, sizeof(txs_part));
    g_autofree bool *met = g_new0(bool, end);
    for (size_t k = 0; k < count; k++) {
        for (size_t u = 0; u < contrasts[k].parts->len; u++) {
            txs_part part = g_array_index(contrasts[k].parts, txs_part, u);
            g_array_append_vals(units, &part, !met[part.unit]);
            met[part.unit] = true;
        }
    }
    g_array_sort(units, by_block);
    arrangements->width = units->len;
    arrangements->places = g_new0(size_t, end);
    for (size_t place = 0; place < units->len; place++) {
        arrangements->places[g_array_index(units, txs_part, place).unit] = place;
    }
    return units;
}

/* Units that are rearranged among themselves: a block, or a single unit that is flipped. */
typedef struct {
    size_t first;
    size_t count;
    double ways;
    bool mirrored; /* whether turning all of them round is one of the ways */
} stratum;

static GArray *list_strata(const GArray *units, txs_arranging how)
{
    const txs_part *all = (const txs_part *)(const void *)units->data;
    GArray *strata = g_array_new(FALSE, FALSE, sizeof(stratum));
    for (size_t first = 0, end = 0; first < units->len; first = end) {
        unsigned ahead = 0;
        do {
            ahead += all[end++].side > 0;
        } while (how == TXS_SHUFFLED && end < units->len && all[end].block == all[first].block);
        unsigned count = (unsigned)(end - first);
        stratum own = {first, count,
                       how == TXS_FLIPPED ? 2 : round(exp(gsl_sf_lnchoose(count, ahead))),
                       how == TXS_FLIPPED || 2 * ahead == count};
        g_array_append_val(strata, own);
    }
    return strata;
}

static void swap(int8_t *sides, size_t one, size_t other)
{
    int8_t kept = sides[one];
    sides[one] = sides[other];
    sides[other] = kept;
}

/* The next order in the dictionary's, and after the last the first. */
static void next_order(int8_t *sides, size_t count)
{
    size_t tail = count - 1;
    while (tail > 0 && sides[tail - 1] >= sides[tail]) {
        tail--;
    }
    if (tail > 0) {
        size_t larger = count - 1;
        while (sides[larger] <= sides[tail - 1]) {
            larger--;
        }
        swap(sides, tail - 1, larger);
    }
    for (size_t end = count - 1; tail < end; tail++, end--) {
        swap(sides, tail, end);
    }
}

/* As an odometer turns: a stratum moves on once all before it have come round. */
static void step(int8_t *sides, const GArray *strata, txs_arranging how, size_t index)
{
    for (size_t s = 0, round = 1; s < strata->len && index % round == 0; s++) {
        stratum own = g_array_index(strata, stratum, s);
        if (how == TXS_FLIPPED) {
            sides[own.first] = (int8_t)-sides[own.first];
        } else {
            next_order(sides + own.first, own.count);
        }
        round *= (size_t)own.ways;
    }
}

/* The stream gives 32 bits. Multiplying is quicker than dividing, and as even for so few units. */
static size_t draw_below(const gsl_rng *stream, size_t end)
{
    return (size_t)((uint64_t)gsl_rng_get(stream) * end >> 32);
}

static void draw(int8_t *sides, const GArray *strata, txs_arranging how, const gsl_rng *stream)
{
    for (size_t s = 0; s < strata->len; s++) {
        stratum own = g_array_index(strata, stratum, s);
        if (how == TXS_FLIPPED) {
            sides[own.first] = (int8_t)(2 * (int)draw_below(stream, 2) - 1);
        }
        for (size_t k = own.count; k > 1; k--) {
            swap(sides + own.first, k - 1, draw_below(stream, k));
        }
    }
}

static txs_arrangements arrange(const txs_unit_contrast *contrasts, size_t count, txs_arranging how,
                                size_t permutations)
{
    txs_arrangements all = {.how = how};
    g_autoptr(GArray) units = list_units(&all, contrasts, count);
    g_autoptr(GArray) strata = list_strata(units, how);
    double ways = 1;
    bool mirrored = true;
    for (size_t s = 0; s < strata->len; s++) {
        ways *= g_array_index(strata, stratum, s).ways;
        mirrored &= g_array_index(strata, stratum, s).mirrored;
    }
    all.complete = ways <= (double)permutations + 1;
    all.count = all.complete ? (size_t)ways : permutations + 1;
    /* An arrangement and its mirror image differ equally. */
    all.least_p = MAX((mirrored ? 2 : 1) / ways, 1 / (double)all.count);
    size_t width = all.width;
    all.turns = memset(g_new(int8_t, all.count * width), 1, width);
    g_autofree int8_t *own = g_new(int8_t, width);
    for (size_t place = 0; place < width; place++) {
        own[place] = g_array_index(units, txs_part, place).side;
    }
    g_autofree int8_t *sides = g_memdup2(own, width);
    g_autoptr(gsl_rng) stream = txs_random_new(1, "arrangements", how);
    for (size_t k = 1; k < all.count; k++) {
        if (all.complete) {
            step(sides, strata, how, k);
        } else {
            draw(sides, strata, how, stream);
        }
        int8_t *restrict turns = all.turns + k * width;
        for (size_t place = 0; place < width; place++) {
            turns[place] = (int8_t)(sides[place] * own[place]);
        }
    }
    return all;
}

txs_references txs_references_of(const txs_unit_contrast *contrasts, size_t count, bool wary,
                                 size_t permutations)
{
    txs_references references = {.least_p = NAN};
    bool within = share_within(contrasts, count) >= 0.5;
    const bool wanted[] = {[TXS_SHUFFLED] = !within, [TXS_FLIPPED] = wary || within};
    for (txs_arranging how = 0; count > 0 && how <= TXS_FLIPPED; how++) {
        if (wanted[how]) {
            txs_arrangements own = arrange(contrasts, count, how, permutations);
            references.each[references.count++] = own;
            references.least_p = fmax(references.least_p, own.least_p);
        }
    }
    return references;
}

void txs_references_clear(txs_references *references)
{
    for (size_t r = 0; r < references->count; r++) {
        g_free(references->each[r].places);
        g_free(references->each[r].turns);
    }
}
