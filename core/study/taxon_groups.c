#include "core/study/taxon_groups.h"

static void keep_every_taxon(txs_taxon_groups *groups, const txs_study *study)
{
    groups->count = study->num_taxa;
    groups->ids = g_strdupv(study->taxa);
    groups->labels = g_new0(char *, study->num_taxa + 1);
    for (size_t j = 0; j < study->num_taxa; j++) {
        bool labelled = study->labels != NULL && study->labels[j][0] != '\0';
        groups->labels[j] = g_strdup(labelled ? study->labels[j] : study->taxa[j]);
        groups->columns[j] = (uint32_t)j;
    }
}

typedef struct {
    char *lineage;
    char *name;
    bool leftover;
    uint32_t column;
    uint32_t first; /* of its taxa */
} group;

static char *lineage_to(char *const *names, size_t rank)
{
    const size_t usual_length = 200;
    GString *path = g_string_append(g_string_sized_new(usual_length), names[0]);
    for (size_t r = 1; r <= rank; r++) {
        g_string_append_c(path, ';');
        g_string_append(path, names[r]);
    }
    return g_string_free(path, FALSE);
}

static char *name_at(char *const *names, size_t rank)
{
    for (size_t r = rank + 1; r-- > 0;) {
        if (names[r][0] != '\0') {
            return g_strconcat(r < rank ? "unclassified " : "", names[r], NULL);
        }
    }
    return g_strdup("unclassified");
}

static bool is_leftover(const txs_study *study, char *const *names, size_t rank)
{
    static const char *const broadest[] = {"domain", "kingdom", NULL};
    bool named = names[rank][0] != '\0';
    for (size_t r = 0; r < rank; r++) {
        named |= names[r][0] != '\0' && !g_strv_contains(broadest, study->ranks[r]);
    }
    return !named;
}

static int compare_groups(const void *left, const void *right)
{
    const group *first = *(group *const *)left;
    const group *second = *(group *const *)right;
    int order = txs_compare_names(first->name, second->name);
    return order != 0 ? order : txs_compare_names(first->lineage, second->lineage);
}

/* "Clostridium in Lachnospiraceae": its name, and the one above the last in its lineage. */
static char *placed_name(const group *item)
{
    g_auto(GStrv) names = g_strsplit(item->lineage, ";", -1);
    const char *last = NULL;
    const char *above = NULL;
    for (size_t r = 0; names[r] != NULL; r++) {
        above = names[r][0] != '\0' ? last : above;
        last = names[r][0] != '\0' ? names[r] : last;
    }
    return above != NULL ? g_strconcat(item->name, " in ", above, NULL) : g_strdup(item->name);
}

/* Namesakes have their lineages as ids, which are no labels unless nothing shorter will do. */
static void label_groups(txs_taxon_groups *groups, const GPtrArray *found)
{
    char **labels = g_new0(char *, groups->count + 1);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t g = 0; g < groups->count; g++) {
        const group *item = found->pdata[g];
        g_autofree char *label =
            g_str_equal(groups->ids[g], item->name) ? g_strdup(item->name) : placed_name(item);
        labels[g] = g_strdup(g_hash_table_contains(taken, label) ? item->lineage : label);
        g_hash_table_add(taken, labels[g]);
    }
    g_strfreev(groups->labels);
    groups->labels = labels;
}

/* `alike` may be NULL. Else it gives each taxon the first that is known to share its lineage, which
 * spares spelling that out again, and is updated for this rank. */
static void sum_to_rank(txs_taxon_groups *groups, const txs_study *study, size_t rank,
                        uint32_t *alike)
{
    g_autoptr(GHashTable) by_lineage = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    g_autofree group **memberships = g_new(group *, study->num_taxa);
    for (uint32_t j = 0; j < study->num_taxa; j++) {
        if (alike != NULL && alike[j] != j) {
            memberships[j] = memberships[alike[j]];
            continue;
        }
        char *const *names = study->lineages + j * study->num_ranks;
        g_autofree char *lineage = lineage_to(names, rank);
        memberships[j] = g_hash_table_lookup(by_lineage, lineage);
        if (memberships[j] == NULL) {
            memberships[j] = g_new(group, 1);
            *memberships[j] = (group){g_steal_pointer(&lineage), name_at(names, rank),
                                      is_leftover(study, names, rank), 0, j};
            g_hash_table_insert(by_lineage, memberships[j]->lineage, memberships[j]);
            g_ptr_array_add(found, memberships[j]);
        }
    }
    g_ptr_array_sort(found, compare_groups);

    groups->count = found->len;
    groups->ids = g_new0(char *, found->len + 1);
    groups->labels = g_new0(char *, found->len + 1);
    groups->lineages = g_new0(char *, found->len + 1);
    groups->leftover = g_new0(bool, found->len + 1);
    for (uint32_t g = 0; g < found->len; g++) {
        group *item = found->pdata[g];
        item->column = g;
        groups->labels[g] = item->name;
        groups->lineages[g] = item->lineage;
        groups->leftover[g] = item->leftover;
    }
    for (size_t g = 0; g < groups->count; g++) {
        /* Names such as "uncultured" recur in many lineages, and are different taxa. */
        bool shared = g_strcmp0(groups->labels[g], groups->labels[g + 1]) == 0 ||
                      (g > 0 && g_strcmp0(groups->labels[g], groups->labels[g - 1]) == 0);
        groups->ids[g] = g_strdup(shared ? groups->lineages[g] : groups->labels[g]);
    }
    label_groups(groups, found);
    for (size_t j = 0; j < study->num_taxa; j++) {
        groups->columns[j] = memberships[j]->column;
        if (alike != NULL) {
            alike[j] = memberships[j]->first;
        }
    }
}

static const double nearly_all = 0.9;

typedef struct {
    txs_taxon_groups *groups;
    const txs_study *study;
    uint32_t *tops;  /* [taxon]: its highest group so far */
    uint32_t *alike; /* [taxon]: the first in the same group at the last rank added */
} nesting;

static uint32_t add_clade(txs_taxon_groups *groups, const char *id, const char *label,
                          const char *rank)
{
    size_t place = groups->count++;
    g_autofree char *lower = g_utf8_strdown(rank, -1);
    groups->ids[place] = g_strdup_printf("%s (%s)", id, lower);
    groups->labels[place] = g_strdup_printf("%s (%s)", label, lower);
    groups->ranks[place] = rank;
    return (uint32_t)place;
}

static void add_rank(nesting *work, size_t rank)
{
    const txs_study *study = work->study;
    g_auto(txs_taxon_groups) own = {.columns = g_new(uint32_t, study->num_taxa)};
    sum_to_rank(&own, study, rank, work->alike);
    g_autofree size_t *sizes = g_new0(size_t, own.count);
    g_autofree uint32_t *firsts = g_new(uint32_t, own.count);
    g_autofree bool *branches = g_new0(bool, own.count);
    for (size_t j = 0; j < study->num_taxa; j++) {
        uint32_t g = own.columns[j];
        firsts[g] = sizes[g]++ == 0 ? work->tops[j] : firsts[g];
        branches[g] |=
            firsts[g] != work->tops[j] && study->lineages[j * study->num_ranks + rank][0] != '\0';
    }
    for (size_t g = 0; g < own.count; g++) {
        bool kept = branches[g] && (double)sizes[g] <= nearly_all * (double)study->num_taxa;
        firsts[g] = kept ? add_clade(work->groups, own.ids[g], own.labels[g], study->ranks[rank])
                         : TXS_NO_PARENT;
    }
    for (size_t j = 0; j < study->num_taxa; j++) {
        uint32_t clade = firsts[own.columns[j]];
        if (clade != TXS_NO_PARENT) {
            work->groups->parents[work->tops[j]] = clade;
            work->tops[j] = clade;
        }
    }
}

/* From the lowest rank up. A clade that has no name, is just its only child, or holds nearly all
 * taxa is left out. */
static void add_clades(txs_taxon_groups *groups, const txs_study *study)
{
    /* Each clade joins two groups or more, so there are fewer of them than taxa. */
    size_t most = 2 * study->num_taxa;
    groups->ids = g_renew(char *, groups->ids, most + 1);
    groups->labels = g_renew(char *, groups->labels, most + 1);
    groups->ranks = g_new0(const char *, most);
    groups->parents = g_new(uint32_t, most);
    for (size_t g = 0; g < most; g++) {
        groups->parents[g] = TXS_NO_PARENT;
    }
    g_autofree uint32_t *tops = g_memdup2(groups->columns, study->num_taxa * sizeof(uint32_t));
    g_autofree uint32_t *alike = g_memdup2(tops, study->num_taxa * sizeof(uint32_t));
    nesting work = {groups, study, tops, alike};
    for (size_t rank = study->num_ranks; rank-- > 0;) {
        add_rank(&work, rank);
    }
    groups->ids[groups->count] = groups->labels[groups->count] = NULL;
}

bool txs_taxon_groups_init(txs_taxon_groups *groups, const txs_study *study, const char *rank,
                           GError **error)
{
    *groups = (txs_taxon_groups){.columns = g_new(uint32_t, study->num_taxa + 1)};
    if (rank == NULL) {
        keep_every_taxon(groups, study);
        return true;
    }
    gssize index = txs_study_find_rank(study, rank, error);
    if (index == (gssize)study->num_ranks) {
        keep_every_taxon(groups, study);
        add_clades(groups, study);
    } else if (index >= 0) {
        sum_to_rank(groups, study, (size_t)index, NULL);
    }
    return index >= 0;
}

bool txs_is_all_ranks(const char *rank)
{
    return rank != NULL && g_ascii_strcasecmp(rank, TXS_ALL_RANKS) == 0;
}

bool txs_check_one_rank(const char *rank, const char *field, GError **error)
{
    return !txs_is_all_ranks(rank) ||
           txs_add_fault(
               error, TXS_FIELD(field), "ranks_overlap",
               "This job takes one rank at a time, since a clade and its members overlap.");
}

gssize txs_study_find_rank(const txs_study *study, const char *rank, GError **error)
{
    txs_place place = TXS_FIELD("prepare.rank");
    for (size_t r = 0; r < study->num_ranks && study->scale != TXS_SCALE_TRANSFORMED; r++) {
        if (g_ascii_strcasecmp(study->ranks[r], rank) == 0) {
            return (gssize)r;
        }
        if (txs_is_all_ranks(rank)) {
            return (gssize)study->num_ranks;
        }
    }
    if (study->scale == TXS_SCALE_TRANSFORMED) {
        txs_add_fault(error, place, "cannot_sum",
                      "Values that are already transformed cannot be summed to a rank.");
    } else if (study->num_ranks == 0) {
        txs_add_fault(error, place, "no_taxonomy",
                      "The dataset has no taxonomy with ranks, so it cannot be summed to %s%s. "
                      "Import it with a taxonomy file.",
                      rank, txs_is_all_ranks(rank) ? " ranks" : "");
    } else {
        g_autofree char *known = g_strjoinv(", ", study->ranks);
        txs_add_fault(error, place, "unknown_rank", "The taxonomy has no rank %s. It has: %s.",
                      rank, known);
        txs_error_offer(*error, (const char *const *)study->ranks);
    }
    return -1;
}

void txs_taxon_groups_clear(txs_taxon_groups *groups)
{
    g_strfreev(groups->ids);
    g_strfreev(groups->labels);
    g_strfreev(groups->lineages);
    g_free(groups->leftover);
    g_free(groups->columns);
    g_free(groups->parents);
    g_free(groups->ranks);
}
