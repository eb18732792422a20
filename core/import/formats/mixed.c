/* Metadata stands before or after the taxa. A column of it is known by its name or by its words,
 * or else because it lies outside the block of columns that are named as taxa are. */
#include "core/import/formats/mixed.h"

#include "core/import/text/lineage.h"
#include "core/import/text/roles.h"

#include <string.h>

/* The form of a name. Those that a pipeline makes up share one, such as Otu and a number. */
static char *form_of(const char *name)
{
    size_t length = strlen(name);
    size_t stem = strcspn(name, "0123456789");
    if (txs_looks_like_lineage(name)) {
        return g_strdup(";");
    }
    if (length >= 32 && strspn(name, "0123456789abcdefACGTN") == length) {
        return g_strdup("#");
    }
    if (stem < length && stem + strspn(name + stem, "0123456789") == length) {
        return g_strdup_printf("%.*s0", (int)stem, name);
    }
    /* Latin names have a capital or a space, and the names of variables seldom do. */
    bool latin = strchr(name, ' ') != NULL || (length >= 5 && !g_ascii_islower(name[0]));
    return g_strdup(latin ? "Latin" : "other");
}

/* Mostly zeros, as a taxon is, and not a switch. */
static bool is_sparse(const txs_layout *layout, size_t column)
{
    size_t zeros = 0;
    size_t ones = 0;
    size_t rows = layout->first_rows->len;
    for (size_t row = 0; row < rows; row++) {
        double value = txs_parse_number(txs_layout_cell(layout, row, column), TXS_MARK_UNKNOWN);
        zeros += value == 0;
        ones += value == 1;
    }
    return 3 * zeros >= rows && (zeros + ones < rows || 5 * ones < rows);
}

/* Marks the columns outside the block of the form that four in five share. */
static void mark_outsiders(const txs_layout *layout, size_t id, bool *metadata)
{
    g_auto(GStrv) forms = g_new0(char *, layout->width + 1);
    const char *leader = "";
    size_t lead = 0;
    for (size_t c = 0; c < layout->width; c++) {
        forms[c] = metadata[c] || c == id || txs_may_be_taxon(layout->names[c])
                       ? g_strdup("")
                       : form_of(layout->names[c]);
        if (*forms[c] != '\0') {
            leader = lead == 0 ? forms[c] : leader;
            lead = strcmp(leader, forms[c]) == 0 ? lead + 1 : lead - 1;
        }
    }
    size_t first = SIZE_MAX;
    size_t last = 0;
    size_t members = 0;
    size_t others = 0;
    for (size_t c = 0; c < layout->width; c++) {
        bool member = strcmp(leader, forms[c]) == 0;
        first = member ? MIN(first, c) : first;
        last = member ? c : last;
        members += member;
        others += !member && *forms[c] != '\0';
    }
    bool lineages = strcmp(leader, ";") == 0;
    if (*leader == '\0' || members < (lineages ? 2 : 4) * others) {
        return;
    }
    bool latin = strcmp(leader, "Latin") == 0;
    for (size_t c = 0; c < layout->width; c++) {
        if (*forms[c] == '\0' || (c >= first && c <= last)) {
            continue;
        }
        /* Among Latin names stand such as GGB9758 and ph2. */
        bool odd = strcmp(forms[c], "other") == 0 || g_ascii_islower(layout->names[c][0]);
        metadata[c] = !latin || (odd && !is_sparse(layout, c));
    }
}

/* A few columns that known metadata cuts off from the taxa are metadata too. */
static void mark_enclosed(const txs_layout *layout, size_t id, bool *metadata)
{
    enum {
        LONGEST_ENCLOSED = 8,
        TIMES_FEWER = 4
    };
    size_t taxa = 0;
    for (size_t c = 0; c < layout->width; c++) {
        taxa += !metadata[c] && c != id;
    }
    for (size_t start = 0, end = 0; start < layout->width; start = end + 1) {
        bool named_as_taxa = false;
        for (end = start; end < layout->width && !metadata[end] && end != id; end++) {
            named_as_taxa |=
                txs_looks_like_taxon(layout->names[end]) || txs_may_be_taxon(layout->names[end]);
        }
        if (end - start <= LONGEST_ENCLOSED && (TIMES_FEWER + 1) * (end - start) <= taxa &&
            !named_as_taxa) {
            memset(metadata + start, true, end - start);
        }
    }
}

bool txs_is_stated_metadata(const txs_layout *layout, const char *name)
{
    const txs_read_options *options = layout->source->options;
    for (const char *const *stated = options->metadata; stated != NULL && *stated != NULL;
         stated++) {
        g_autofree char *folded = txs_fold_name(*stated);
        if (strcmp(name, *stated) == 0 || txs_name_is(name, folded)) {
            return true;
        }
    }
    return false;
}

/* Only the ends of a very wide table are looked at, which keeps this quick. */
static bool is_near_an_end(const txs_layout *layout, size_t column)
{
    enum {
        REACH = 300
    };
    return column < REACH || column + REACH >= layout->width;
}

static bool is_plainly_metadata(const txs_layout *layout, size_t column)
{
    const char *const *names = layout->names;
    txs_column_glance glance = txs_layout_glance(layout, column);
    if (txs_looks_like_lineage(names[column])) {
        return false;
    }
    if (glance.words > glance.numbers || (column == 0 && names[column][0] == '\0')) {
        return true;
    }
    if (!is_near_an_end(layout, column)) {
        return false;
    }
    /* Such as "Clostridium sp. CT 4". */
    bool among_taxa =
        column > 0 && column + 1 < layout->width && strchr(names[column], ' ') != NULL &&
        txs_looks_like_taxon(names[column - 1]) && txs_looks_like_taxon(names[column + 1]);
    return txs_is_stated_metadata(layout, names[column]) ||
           (!among_taxa && txs_names_metadata(names[column]));
}

txs_mixed_columns txs_find_mixed_columns(const txs_layout *layout, size_t id)
{
    const txs_read_options *options = layout->source->options;
    const char *const *subjects = options->subject_columns;
    size_t subject = txs_find_stated_column(layout, subjects != NULL ? subjects[0] : NULL);
    bool timed = txs_find_stated_column(layout, options->time_column) != TXS_NO_COLUMN;
    bool stated = false;
    size_t lineages = 0;
    for (size_t c = 0; c < layout->width; c++) {
        const char *name = layout->names[c];
        lineages += txs_looks_like_lineage(name);
        if (is_near_an_end(layout, c)) {
            subject = subject == TXS_NO_COLUMN && txs_names_subject(name) ? c : subject;
            timed |= txs_names_time(name) || txs_names_occasion(name);
            stated |= c != id && txs_is_stated_metadata(layout, name);
        }
    }
    bool described = options->holds_metadata ? subject != TXS_NO_COLUMN || timed || stated
                                             : subject != TXS_NO_COLUMN && timed;
    txs_mixed_columns found = {.id = id};
    if (!described && 2 * lineages <= layout->width) {
        return found;
    }
    size_t named = txs_find_stated_column(layout, options->sample_column);
    named = named != TXS_NO_COLUMN ? named : txs_layout_select(layout, txs_names_sample);
    bool plain_first =
        !txs_names_metadata(layout->names[0]) && txs_layout_glance(layout, 0).words > 0;
    found.id = named != TXS_NO_COLUMN     ? named
               : plain_first              ? 0
               : subject != TXS_NO_COLUMN ? subject
                                          : id;
    if (timed && (found.id == subject || txs_layout_repeats(layout, found.id))) {
        found.key = txs_find_sample_key(layout, found.id);
        found.id = found.key.columns[0];
    }
    g_autofree bool *metadata = g_new0(bool, layout->width);
    for (size_t c = 0; c < layout->width; c++) {
        metadata[c] = c != found.id && is_plainly_metadata(layout, c);
    }
    if (!options->metadata_listed) {
        mark_outsiders(layout, found.id, metadata);
        mark_enclosed(layout, found.id, metadata);
    }
    metadata[found.id] = found.key.count > 0;
    found.metadata =
        memchr(metadata, true, layout->width) != NULL ? g_steal_pointer(&metadata) : NULL;
    return found;
}
