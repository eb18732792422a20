#include "core/import/r/phylo.h"

#include <math.h>

/* R's nodes count from 1, so 0 stands for none. */
typedef struct {
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t parent;
    uint32_t place; /* in our tree */
    double length;
} node;

/* NULL unless each node has one parent at most. */
static node *link_nodes(const txs_r_value *edges, const txs_r_value *lengths, size_t count)
{
    g_autofree node *nodes = g_new0(node, count + 1);
    for (size_t e = count - 1; e-- > 0;) {
        double above = txs_r_number(edges, e);
        double below = txs_r_number(edges, count - 1 + e);
        if (!(above >= 1 && above <= (double)count && below >= 1 && below <= (double)count) ||
            nodes[(size_t)below].parent != 0) {
            return NULL;
        }
        node *child = &nodes[(size_t)below];
        double length = txs_r_number(lengths, e);
        child->parent = (uint32_t)above;
        child->length = fabs(length) < 1e100 ? length : NAN;
        child->next_sibling = nodes[child->parent].first_child;
        nodes[child->parent].first_child = (uint32_t)below;
    }
    return g_steal_pointer(&nodes);
}

/* A TreeSummarizedExperiment ties each row to a node by number, which after summing to a rank may
 * be an inner one. Each row becomes a tip at no distance from its node. */
static bool add_linked_tips(txs_phylogeny *tree, const txs_r_part *part, const node *nodes,
                            size_t count, GError **error)
{
    const txs_r_value *numbers = txs_r_item(part->links.values, "nodeNum");
    g_autoptr(GString) scratch = g_string_new(NULL);
    for (size_t row = 0; row < MIN(numbers->length, part->table.num_rows); row++) {
        double number = txs_r_number(numbers, row);
        if (number >= 1 && number <= (double)count) {
            if (!txs_phylogeny_add(tree, nodes[(size_t)number].place, 0, error)) {
                return false;
            }
            txs_phylogeny_name_tip(tree, txs_r_text(part->table.row_names, row, scratch));
        }
    }
    return true;
}

bool txs_read_phylo(txs_phylogeny *tree, const txs_r_part *part, GError **error)
{
    const txs_r_value *edges = txs_r_item(part->tree, "edge");
    const txs_r_value *labels = txs_r_item(part->tree, "tip.label");
    size_t count = edges->length / 2 + 1;
    if (count > tree->max_nodes) {
        return txs_fail_limit(error, tree->name, tree->max_nodes, "nodes in its tree");
    }
    g_autofree node *nodes = link_nodes(edges, txs_r_item(part->tree, "edge.length"), count);
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t k = 1; nodes != NULL && k <= count; k++) {
        g_array_append_vals(queue, &k, nodes[k].parent == 0);
    }
    g_autoptr(GString) scratch = g_string_new(NULL);
    for (uint32_t place = 0; nodes != NULL && place < queue->len; place++) {
        uint32_t number = g_array_index(queue, uint32_t, place);
        node *own = &nodes[number];
        own->place = place;
        txs_phylogeny_add(tree, nodes[own->parent].place, place > 0 ? own->length : NAN, error);
        if (own->first_child == 0 && part->links.values == NULL) {
            txs_phylogeny_name_tip(tree, txs_r_text(labels, number - 1, scratch));
        }
        for (uint32_t child = own->first_child; child != 0; child = nodes[child].next_sibling) {
            g_array_append_val(queue, child);
        }
    }
    if (nodes == NULL || queue->len != count || count < 2) {
        return txs_fail_damaged(error, tree->name, "the edges of its tree do not form one");
    }
    return part->links.values == NULL || add_linked_tips(tree, part, nodes, count, error);
}
