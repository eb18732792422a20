#include "core/study/tree.h"

#include <math.h>

/* A node of the whole tree, as pruning sees it. */
typedef struct {
    uint32_t first_taxon; /* the least at or below it */
    uint32_t children;    /* that hold a taxon */
    uint32_t size;        /* the nodes that stay, at or below it */
    uint32_t next_place;  /* in the pruned tree, for the nodes of its next child */
} branch;

static bool stays(const branch *branches, size_t node)
{
    return branches[node].first_taxon != TXS_TREE_NONE &&
           (node == 0 || branches[node].children != 1);
}

static branch *survey(const txs_tree *whole)
{
    branch *branches = g_new0(branch, whole->num_nodes);
    for (size_t i = 0; i < whole->num_nodes; i++) {
        branches[i].first_taxon = whole->taxa[i];
    }
    for (size_t i = whole->num_nodes; i-- > 0;) {
        branches[i].size += stays(branches, i);
        if (i > 0 && branches[i].first_taxon != TXS_TREE_NONE) {
            branch *parent = &branches[whole->parents[i]];
            parent->first_taxon = MIN(parent->first_taxon, branches[i].first_taxon);
            parent->children++;
            parent->size += branches[i].size;
        }
    }
    return branches;
}

static int compare_nodes(const void *left, const void *right, void *branches)
{
    uint32_t one = *(const uint32_t *)left;
    uint32_t other = *(const uint32_t *)right;
    uint32_t first = ((const branch *)branches)[one].first_taxon;
    uint32_t second = ((const branch *)branches)[other].first_taxon;
    return first != second ? (first > second) - (first < second) : (one > other) - (one < other);
}

txs_tree *txs_tree_prune(const txs_tree *whole)
{
    g_autofree branch *branches = survey(whole);
    if (whole->num_nodes < 2 || branches[0].children == 0) {
        return NULL;
    }
    /* In this order a node follows its parent, and its earlier siblings. */
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 1; i < whole->num_nodes; i++) {
        g_array_append_vals(order, &i, stays(branches, i));
    }
    g_array_sort_with_data(order, compare_nodes, branches);
    size_t count = branches[0].size;
    txs_tree *tree = g_new(txs_tree, 1);
    *tree =
        (txs_tree){count, g_new(uint32_t, count), g_new0(double, count), g_new(uint32_t, count)};
    tree->parents[count - 1] = tree->taxa[count - 1] = TXS_TREE_NONE;
    g_autofree uint32_t *places = g_new(uint32_t, whole->num_nodes);
    places[0] = (uint32_t)count - 1;
    for (guint k = 0; k < order->len; k++) {
        uint32_t node = g_array_index(order, uint32_t, k);
        uint32_t above = whole->parents[node];
        double length = whole->lengths[node];
        for (; !stays(branches, above); above = whole->parents[above]) {
            length += whole->lengths[above];
        }
        branches[node].next_place = branches[above].next_place;
        branches[above].next_place += branches[node].size;
        uint32_t place = places[node] = branches[above].next_place - 1;
        tree->parents[place] = places[above];
        tree->lengths[place] = length;
        tree->taxa[place] = whole->taxa[node];
    }
    return tree;
}

void txs_tree_free(txs_tree *tree)
{
    g_free(tree->parents);
    g_free(tree->lengths);
    g_free(tree->taxa);
    g_free(tree);
}

bool *txs_tree_find_tips(const txs_tree *tree, size_t num_taxa)
{
    bool *placed = g_new0(bool, num_taxa);
    for (size_t i = 0; i < tree->num_nodes; i++) {
        if (tree->taxa[i] != TXS_TREE_NONE) {
            placed[tree->taxa[i]] = true;
        }
    }
    return placed;
}

void txs_tree_put(GVariantDict *record, const txs_tree *tree)
{
    txs_record_put_size(record, "tree.num_nodes", tree->num_nodes);
    txs_record_put_indices(record, "tree.parents", tree->parents, tree->num_nodes);
    txs_record_put_numbers(record, "tree.lengths", tree->lengths, tree->num_nodes);
    txs_record_put_indices(record, "tree.taxa", tree->taxa, tree->num_nodes);
}

txs_tree *txs_tree_read(txs_reader *reader, size_t num_taxa)
{
    if (!txs_reader_has(reader, "tree.num_nodes")) {
        return NULL;
    }
    txs_tree *tree = g_new(txs_tree, 1);
    size_t count = tree->num_nodes = txs_reader_size(reader, "tree.num_nodes");
    tree->parents = txs_reader_indices(reader, "tree.parents", count);
    tree->lengths = txs_reader_numbers(reader, "tree.lengths", count);
    tree->taxa = txs_reader_indices(reader, "tree.taxa", count);
    reader->damaged |= count < 2;
    for (size_t i = 0; i < count && !reader->damaged; i++) {
        uint32_t parent = tree->parents[i];
        bool linked = i + 1 < count ? parent > i && parent < count : parent == TXS_TREE_NONE;
        reader->damaged = !linked || !isfinite(tree->lengths[i]) || tree->lengths[i] < 0 ||
                          (tree->taxa[i] >= num_taxa && tree->taxa[i] != TXS_TREE_NONE);
    }
    return tree;
}
