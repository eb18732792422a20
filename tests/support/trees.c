#include "tests/support/trees.h"

#include "core/base/random.h"

/* Clades are joined at random, so each node is made after all that lie below it. */
txs_tree *txs_test_tree(size_t tips, bool rough, uint64_t seed)
{
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "tree", 0);
    txs_tree *tree = g_new(txs_tree, 1);
    *tree = (txs_tree){tips, g_new(uint32_t, 2 * tips), g_new0(double, 2 * tips),
                       g_new(uint32_t, 2 * tips)};
    g_autofree uint32_t *clades = g_new(uint32_t, tips);
    for (uint32_t j = 0; j < tips; j++) {
        clades[j] = tree->taxa[j] = j;
    }
    for (size_t count = tips; count > 1;) {
        uint32_t node = (uint32_t)tree->num_nodes++;
        size_t children = 2 + (rough ? gsl_rng_uniform_int(stream, 3) : 0);
        for (size_t k = 0; k < children && count > 0; k++) {
            uint32_t *child = &clades[gsl_rng_uniform_int(stream, count)];
            tree->parents[*child] = node;
            bool empty = rough && gsl_rng_uniform(stream) < 0.2;
            tree->lengths[*child] = empty ? 0 : gsl_ran_exponential(stream, 0.1);
            *child = clades[--count];
        }
        tree->taxa[node] = tree->parents[node] = TXS_TREE_NONE;
        clades[count++] = node;
    }
    return tree;
}
