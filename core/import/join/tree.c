/* From the file's tree to the study's: tips become taxa, and the rest is pruned. */
#include "core/import/join/stages.h"

#include <math.h>
#include <string.h>

/* A tree that came inside an R object was not asked for, so its faults only leave it out. */
typedef struct {
    txs_join *join;
    txs_phylogeny *file;
    GError **error;
} planter;

/* Newick writes a space as an underscore, unless the label is quoted. */
static void restore_spaces(const GPtrArray *taxa, txs_phylogeny *file)
{
    g_autoptr(GHashTable) spaced = txs_name_table_new();
    for (guint j = 0; j < taxa->len; j++) {
        if (strchr(taxa->pdata[j], ' ') != NULL) {
            char *written = g_string_chunk_insert(file->store, taxa->pdata[j]);
            g_hash_table_insert(spaced, g_strdelimit(written, " ", '_'), taxa->pdata[j]);
        }
    }
    for (guint j = 0; j < taxa->len; j++) {
        g_hash_table_remove(spaced, taxa->pdata[j]);
    }
    for (guint t = 0; g_hash_table_size(spaced) > 0 && t < file->tips->len; t++) {
        char *taxon = g_hash_table_lookup(spaced, file->tips->pdata[t]);
        file->tips->pdata[t] = taxon != NULL ? taxon : file->tips->pdata[t];
    }
}

/* Each node's taxon. NULL after a fault. */
static uint32_t *place_taxa(const planter *work)
{
    txs_join *join = work->join;
    txs_phylogeny *file = work->file;
    g_autoptr(GPtrArray) taxa = txs_join_taxon_ids(join);
    restore_spaces(taxa, file);
    txs_id_list ours = {taxa, join->matrix->name};
    txs_id_list theirs = {file->tips, file->name};
    g_autofree size_t *tips =
        txs_match_ids(ours, theirs, join->request->match_ids, join->notices, work->error);
    if (tips == NULL) {
        return NULL;
    }
    g_autoptr(GHashTable) repeated =
        txs_repeated_names((char **)file->tips->pdata, file->tips->len);
    g_autofree uint32_t *node_taxa = g_new(uint32_t, file->parents->len);
    memset(node_taxa, 0xff, file->parents->len * sizeof(uint32_t));
    size_t placed = 0;
    for (uint32_t j = 0; j < taxa->len; j++) {
        if (tips[j] == TXS_NO_MATCH) {
            continue;
        }
        if (g_hash_table_contains(repeated, file->tips->pdata[tips[j]])) {
            txs_add_fault(work->error, (txs_place){.file = file->name}, "duplicate_id",
                          "The tree in %s has two tips named %s. Remove or rename one.", file->name,
                          txs_excerpt_of(file->tips->pdata[tips[j]]).text);
            return NULL;
        }
        node_taxa[g_array_index(file->tip_nodes, uint32_t, tips[j])] = j;
        placed++;
    }
    if (placed == 0) {
        txs_refuse_unmatched(theirs, ours, "taxon", NULL, work->error);
        return NULL;
    }
    if (placed < file->tips->len) {
        txs_note_file(join->notices, file->name, "tips_pruned",
                      "Tips of the tree that are no taxa of the study were left out (%zu of %u).",
                      file->tips->len - placed, file->tips->len);
    }
    return g_steal_pointer(&node_taxa);
}

static bool settle_lengths(const planter *work)
{
    GArray *lengths = work->file->lengths;
    const char *name = work->file->name;
    size_t missing = 0;
    size_t negative = 0;
    bool measured = false;
    for (guint i = 1; i < lengths->len; i++) {
        double *length = &g_array_index(lengths, double, i);
        missing += isnan(*length) != 0;
        negative += *length < 0;
        measured |= *length > 0;
        *length = *length > 0 ? *length : 0;
    }
    if (!measured) {
        return txs_add_fault(work->error, (txs_place){.file = name}, "no_branch_lengths",
                             "The tree in %s has no branch lengths, which UniFrac and Faith's "
                             "diversity need. Export it with them.",
                             name);
    }
    if (missing + negative > 0) {
        txs_note_file(work->join->notices, name, "lengths_zeroed",
                      "Branches without a length (%zu) or with a negative one (%zu) count as zero.",
                      missing, negative);
    }
    return true;
}

static void note_tree(const planter *work)
{
    const txs_study *study = work->join->study;
    GPtrArray *notices = work->join->notices;
    const GArray *parents = work->file->parents;
    size_t at_root = 0;
    for (guint i = 1; i < parents->len; i++) {
        at_root += g_array_index(parents, uint32_t, i) == 0;
    }
    if (at_root == 3) {
        txs_note_file(notices, work->file->name, "tree_unrooted",
                      "Three branches meet at the tree's base, as when it has no root. That point "
                      "was taken as the root, on which UniFrac and Faith's diversity depend.");
    }
    g_autofree bool *placed = txs_tree_find_tips(study->tree, study->num_taxa);
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    for (size_t j = 0; j < study->num_taxa; j++) {
        if (!placed[j]) {
            g_ptr_array_add(missing, study->taxa[j]);
        }
    }
    if (missing->len > 0) {
        g_autofree char *lead = g_strdup_printf("Taxa with %.3g%% of the abundance have no tip in "
                                                "the tree, and count in everything but "
                                                "the measures that use it",
                                                100 * txs_study_share_off_tree(study));
        txs_note_names(notices, work->file->name, "taxa_without_tip", missing, lead);
    }
}

void txs_join_read_tree(txs_join *join)
{
    bool given = txs_join_is_given(join, TXS_INPUT_TREE);
    g_autoptr(GError) failure = NULL;
    planter work = {join, given ? join->tree : join->matrix->tree, given ? join->error : &failure};
    if (work.file == NULL) {
        return;
    }
    g_autofree uint32_t *taxa = settle_lengths(&work) ? place_taxa(&work) : NULL;
    if (taxa != NULL) {
        const txs_phylogeny *file = work.file;
        join->study->tree =
            txs_tree_prune(&(txs_tree){file->parents->len, (uint32_t *)(void *)file->parents->data,
                                       (double *)(void *)file->lengths->data, taxa});
    }
    if (taxa != NULL && *join->error == NULL) {
        note_tree(&work);
    }
    if (failure != NULL) {
        txs_note_file(join->notices, work.file->name, "tree_unused", "The tree was left out. %s",
                      failure->message);
    }
}
