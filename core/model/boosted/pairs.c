/* With X the centred features and r the centred response, X' diag(r) X holds the covariance of
 * every product with r. X'X and the same for the squares of X give the products' variances. All
 * three are made a strip at a time, so memory does not grow with the number of pairs. */
#include "core/model/boosted/pairs.h"

#include "core/base/numeric.h"

#include <string.h>

enum {
    STRIP = 128,
};

typedef struct {
    double score;
    uint32_t left;
    uint32_t right;
} candidate;

typedef struct {
    const txs_rows *rows;
    size_t wanted;
    double *centred;  /* [row][feature] */
    double *squared;  /* the same, squared */
    double *response; /* [row] */
    candidate *best;  /* [strip][wanted], by descending score */
} screening;

double *txs_rows_centres(const txs_rows *rows)
{
    /* A running mean is exact for a constant column, which then centres to exactly 0. */
    double *centres = g_new0(double, rows->width);
    for (size_t i = 0; i < rows->count; i++) {
        double share = 1 / (double)(i + 1);
        for (size_t f = 0; f < rows->width; f++) {
            centres[f] += share * (rows->features[i * rows->width + f] - centres[f]);
        }
    }
    return centres;
}

static void offer(candidate *best, size_t count, candidate entry)
{
    size_t place = count;
    while (place > 0 && entry.score > best[place - 1].score) {
        place--;
    }
    if (place < count) {
        memmove(best + place + 1, best + place, (count - place - 1) * sizeof(candidate));
        best[place] = entry;
    }
}

static bool screen_strip(void *data, size_t strip, GError **error G_GNUC_UNUSED)
{
    screening *screen = data;
    size_t rows = screen->rows->count;
    size_t width = screen->rows->width;
    size_t first = strip * STRIP;
    size_t rest = width - first;
    size_t count = MIN(STRIP, rest);
    const double *centred = screen->centred + first;
    const double *squared = screen->squared + first;
    g_autofree double *weighted = g_new(double, (rows * count));
    for (size_t i = 0; i < rows; i++) {
        for (size_t f = 0; f < count; f++) {
            weighted[i * count + f] = screen->response[i] * centred[i * width + f];
        }
    }
    g_autofree double *sums = g_new(double, 3 * count * rest);
    double *squares = sums + count * rest;
    double *covariances = squares + count * rest;
    txs_multiply(count, rest, rows, TXS_TRANSPOSED(centred, width), TXS_PLAIN(centred, width), 0,
                 sums, rest);
    txs_multiply(count, rest, rows, TXS_TRANSPOSED(squared, width), TXS_PLAIN(squared, width), 0,
                 squares, rest);
    txs_multiply(count, rest, rows, TXS_TRANSPOSED(weighted, count), TXS_PLAIN(centred, width), 0,
                 covariances, rest);
    for (size_t left = 0; left < count; left++) {
        for (size_t right = left; right < rest; right++) {
            size_t at = left * rest + right;
            double spread = squares[at] - sums[at] * sums[at] / (double)rows;
            if (spread > 1e-9 * squares[at]) {
                offer(screen->best + strip * screen->wanted, screen->wanted,
                      (candidate){covariances[at] * covariances[at] / spread,
                                  (uint32_t)(first + left), (uint32_t)(first + right)});
            }
        }
    }
    return true;
}

bool txs_screen_pairs(const txs_rows *rows, txs_control control, uint32_t *pairs, size_t *count,
                      GError **error)
{
    size_t wanted = *count;
    if (wanted == 0) {
        return true;
    }
    size_t strips = (rows->width + STRIP - 1) / STRIP;
    g_autofree double *centres = txs_rows_centres(rows);
    g_autofree double *centred = g_new(double, rows->count * rows->width);
    g_autofree double *squared = g_new(double, rows->count * rows->width);
    g_autofree double *response = g_new(double, rows->count);
    g_autofree candidate *best = g_new0(candidate, strips * wanted);
    double overall = txs_mean(rows->targets, rows->count * rows->taxa);
    for (size_t i = 0; i < rows->count; i++) {
        response[i] = txs_mean(rows->targets + i * rows->taxa, rows->taxa) - overall;
        for (size_t f = 0; f < rows->width; f++) {
            size_t at = i * rows->width + f;
            centred[at] = rows->features[at] - centres[f];
            squared[at] = centred[at] * centred[at];
        }
    }
    screening screen = {rows, wanted, centred, squared, response, best};
    if (!txs_parallel_for(control, strips, screen_strip, &screen, error)) {
        return false;
    }
    for (size_t i = wanted; i < strips * wanted; i++) {
        offer(best, wanted, best[i]);
    }
    for (*count = 0; *count < wanted && best[*count].score > 0; ++*count) {
        pairs[2 * *count] = best[*count].left;
        pairs[2 * *count + 1] = best[*count].right;
    }
    return true;
}
