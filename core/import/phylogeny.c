#include "core/import/phylogeny.h"

txs_phylogeny *txs_phylogeny_new(const char *name, const txs_read_options *options)
{
    txs_phylogeny *tree = g_new(txs_phylogeny, 1);
    *tree = (txs_phylogeny){.name = name,
                            .parents = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                            .lengths = g_array_new(FALSE, FALSE, sizeof(double)),
                            .tips = g_ptr_array_new(),
                            .tip_nodes = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                            .max_nodes = txs_max_count(options, TXS_MAX_NODES, TXS_BYTES_PER_NODE),
                            .store = g_string_chunk_new(1 << 16)};
    return tree;
}

void txs_phylogeny_free(txs_phylogeny *tree)
{
    g_array_unref(tree->parents);
    g_array_unref(tree->lengths);
    g_ptr_array_unref(tree->tips);
    g_array_unref(tree->tip_nodes);
    g_string_chunk_free(tree->store);
    g_free(tree);
}

bool txs_phylogeny_add(txs_phylogeny *tree, uint32_t parent, double length, GError **error)
{
    if (tree->parents->len >= tree->max_nodes) {
        return txs_fail_limit(error, tree->name, tree->max_nodes, "nodes in its tree");
    }
    g_array_append_val(tree->parents, parent);
    g_array_append_val(tree->lengths, length);
    return true;
}

void txs_phylogeny_name_tip(txs_phylogeny *tree, const char *label)
{
    uint32_t node = tree->parents->len - 1;
    g_ptr_array_add(tree->tips, (char *)txs_keep_text(tree->store, label));
    g_array_append_val(tree->tip_nodes, node);
}
