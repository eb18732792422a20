#include "core/import/strays.h"

#include "core/import/text/cells.h"
#include "core/import/text/ids.h"
#include "core/import/text/names.h"

enum {
    FEWEST_STEADY = 4,
    STEADY_PER_STRAY = 20,
};

/* A subject's first two labels. */
typedef struct {
    size_t rows[2];
    size_t counts[2];
    bool more;
} tally;

static void count_cell(tally *own, const txs_column *column, size_t row)
{
    for (size_t k = 0; k < 2; k++) {
        if (own->counts[k] == 0 || txs_cells_agree(column, own->rows[k], column, row)) {
            own->rows[k] = row;
            own->counts[k]++;
            return;
        }
    }
    own->more = true;
}

bool txs_column_has_strays(const txs_column *column, const size_t *rows,
                           const char *const *subjects, size_t count)
{
    g_autoptr(GHashTable) places = txs_name_table_new();
    g_autofree tally *tallies = g_new0(tally, count + 1);
    size_t num_subjects = 0;
    for (size_t i = 0; i < count; i++) {
        size_t row = rows != NULL ? rows[i] : i;
        if (row == TXS_NO_MATCH || txs_is_missing(subjects[i]) ||
            txs_is_missing(txs_cell(column, row))) {
            continue;
        }
        tally *own = g_hash_table_lookup(places, subjects[i]);
        if (own == NULL) {
            own = &tallies[num_subjects++];
            g_hash_table_insert(places, (char *)subjects[i], own);
        }
        count_cell(own, column, row);
    }
    const tally *first = NULL;
    bool arms = false;
    size_t steady = 0;
    size_t strays = 0;
    for (const tally *own = tallies; own < tallies + num_subjects; own++) {
        if (own->more || MIN(own->counts[0], own->counts[1]) > 1) {
            return false;
        }
        strays += own->counts[1] > 0;
        if (own->counts[0] > 1 && own->counts[1] == 0) {
            first = first != NULL ? first : own;
            arms |= !txs_cells_agree(column, first->rows[0], column, own->rows[0]);
            steady++;
        }
    }
    return arms && steady >= FEWEST_STEADY && strays > 0 &&
           strays <= MAX(1, steady / STEADY_PER_STRAY);
}
