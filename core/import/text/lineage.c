#include "core/import/text/lineage.h"

#include "core/import/text/cells.h"
#include "core/import/text/names.h"
#include "core/import/text/roles.h"

#include <string.h>

enum {
    MAX_DEPTH = 16,
    NUM_LETTERS = sizeof TXS_RANK_LETTERS - 1,
    TOP_DOMAIN = 0,
    KINGDOM = 1,
    GENUS = 6,
    SPECIES = 7,
    LONG_ID = 20,
    SHORT_ID = 8,
};

static bool has_prefix(const char *name)
{
    return g_ascii_isalpha(name[0]) && name[1] == '_' && name[2] == '_';
}

void txs_lineage_append(GString *lineage, char letter, const char *name)
{
    if (lineage->len > 0) {
        g_string_append_c(lineage, ';');
    }
    if (txs_rank_name(letter) != NULL) {
        g_string_append_printf(lineage, "%c__", letter);
        name += has_prefix(name) ? 3 : 0;
    }
    size_t start = lineage->len;
    g_string_append(lineage, *name != '\0' || lineage->len > 0 ? name : " ");
    g_strdelimit(lineage->str + start, ";|", ' ');
}

bool txs_looks_like_lineage(const char *text)
{
    return has_prefix(text) ||
           (strchr(text, ';') != NULL && strstr(text, ";size=") == NULL && g_ascii_isalpha(*text));
}

typedef struct {
    const char *names[MAX_DEPTH]; /* NULL where unassigned */
    char letters[MAX_DEPTH];      /* 0 where there is no prefix */
    size_t depth;
} path;

static bool is_placeholder(const char *name)
{
    static const char *const words[] = {"unclassified", "unidentified", "unknown",
                                        "unassigned",   "uncultured",   "metagenome"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strncasecmp(name, words[i], strlen(words[i])) == 0 ||
            g_str_has_suffix(name, words[i])) {
            return true;
        }
    }
    return txs_is_missing(name) || name[strspn(name, "_")] == '\0' || g_str_has_prefix(name, "un_");
}

/* Takes off quotes, a confidence such as (98), and the prefix, which gives `letter`. */
static char *clean_name(char *name, char *letter)
{
    char *out = name;
    for (const char *in = name; *in != '\0'; in++) {
        if (*in != '"') {
            *out++ = *in;
        }
    }
    *out = '\0';
    char *bracket = strrchr(name, '(');
    if (bracket != NULL && strcmp(bracket + 1 + strspn(bracket + 1, "0123456789."), ")") == 0) {
        *bracket = '\0';
    }
    g_strstrip(name);
    *letter = '\0';
    if (has_prefix(name)) {
        *letter = g_ascii_tolower(name[0]);
        return g_strchug(name + 3);
    }
    if (g_str_has_prefix(name, "sk__")) {
        *letter = 'd';
        return name + 4;
    }
    /* SILVA numbers its levels: D_0__Bacteria. */
    size_t digits = g_str_has_prefix(name, "D_") ? strspn(name + 2, "0123456789") : 0;
    return digits > 0 && g_str_has_prefix(name + 2 + digits, "__") ? name + digits + 4 : name;
}

static path parse_path(const char *text, GStringChunk *store)
{
    path parsed = {0};
    char *rest = g_string_chunk_insert(store, text != NULL ? text : "");
    for (size_t level = 0; rest != NULL && level < MAX_DEPTH; level++) {
        const char *name = clean_name(strsep(&rest, ";|"), &parsed.letters[level]);
        if (level == 0 && rest != NULL && g_ascii_strcasecmp(name, "root") == 0) {
            name = clean_name(strsep(&rest, ";|"), &parsed.letters[level]);
        }
        if (!is_placeholder(name)) {
            parsed.names[level] = name;
            parsed.depth = level + 1;
        }
    }
    return parsed;
}

static bool is_domain(const char *name)
{
    return name != NULL && txs_name_is(name, "bacteria archaea eukaryota eukarya fungi viruses");
}

/* How the names of all lineages fall into ranks. */
typedef struct {
    bool prefixed;
    bool standard; /* by prefix, or by position below a known domain */
    bool two_tops; /* whether some lineage has both a domain and a kingdom */
} scheme;

static scheme find_scheme(const path *paths, size_t count)
{
    size_t known = 0;
    size_t prefixed = 0;
    size_t rooted = 0;
    size_t depth = 0;
    bool two_tops = false;
    for (size_t j = 0; j < count; j++) {
        const path *item = &paths[j];
        if (item->depth > 0) {
            known++;
            prefixed += txs_rank_name(item->letters[item->depth - 1]) != NULL;
            rooted += is_domain(item->names[0]);
            depth = MAX(depth, item->depth);
            two_tops |=
                item->letters[0] == 'd' && item->letters[1] == 'k' && item->names[1] != NULL;
        }
    }
    bool by_prefix = 2 * prefixed > known;
    return (scheme){by_prefix, by_prefix || (2 * rooted > known && depth <= SPECIES), two_tops};
}

/* Moves each name to the place of its rank in TXS_RANK_LETTERS. */
static void place_by_rank(path *item, scheme ranks)
{
    const char *letters = TXS_RANK_LETTERS;
    path placed = {0};
    size_t place = TOP_DOMAIN;
    for (size_t level = 0; level < item->depth; level++) {
        bool lettered = ranks.prefixed && txs_rank_name(item->letters[level]) != NULL;
        if (ranks.prefixed && !lettered && item->letters[level] != '\0') {
            continue;
        }
        place = lettered ? (size_t)(strchr(letters, item->letters[level]) - letters) : place + 1;
        place = place == TOP_DOMAIN && !ranks.two_tops ? KINGDOM : place;
        if (place < NUM_LETTERS && item->names[level] != NULL) {
            placed.names[place] = item->names[level];
            placed.depth = MAX(placed.depth, place + 1);
        }
    }
    *item = placed;
}

/* Greengenes and DADA2 give a species as its epithet alone. */
static void complete_species(path *item, GStringChunk *store)
{
    if (item->names[GENUS] != NULL && item->names[SPECIES] != NULL &&
        g_ascii_islower(item->names[SPECIES][0])) {
        g_autofree char *full = g_strjoin(" ", item->names[GENUS], item->names[SPECIES], NULL);
        item->names[SPECIES] = g_string_chunk_insert(store, full);
    }
}

static void set_ranks(txs_study *study, const path *paths, scheme ranks)
{
    size_t places[MAX_DEPTH];
    size_t count = 0;
    for (size_t place = 0; place < MAX_DEPTH; place++) {
        bool used = false;
        for (size_t j = 0; j < study->num_taxa && !used; j++) {
            used = paths[j].names[place] != NULL;
        }
        places[count] = place;
        count += used;
    }
    if (count == 0 || (count == 1 && !ranks.standard)) {
        return;
    }
    study->num_ranks = count;
    study->ranks = g_new0(char *, count + 1);
    study->lineages = g_new0(char *, study->num_taxa *count + 1);
    for (size_t r = 0; r < count; r++) {
        study->ranks[r] = ranks.standard ? g_strdup(txs_rank_name(TXS_RANK_LETTERS[places[r]]))
                                         : g_strdup_printf("level%zu", places[r] + 1);
        for (size_t j = 0; j < study->num_taxa; j++) {
            const char *name = paths[j].names[places[r]];
            study->lineages[j * count + r] = g_strdup(name != NULL ? name : "");
        }
    }
}

static bool is_sequence(const char *id)
{
    return strlen(id) > LONG_ID && id[strspn(id, "ACGTNacgtn")] == '\0';
}

/* A hash is cut short. Any other long id gets its MD5 first, which is QIIME 2's id for a sequence.
 */
static char *short_id(const char *id)
{
    if (strlen(id) <= LONG_ID) {
        return g_strdup(id);
    }
    if (!is_sequence(id) && id[strspn(id, "0123456789abcdef")] == '\0') {
        return g_strndup(id, SHORT_ID);
    }
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_MD5, id, -1);
    return g_strndup(hash, SHORT_ID);
}

static char *plain_label(const path *item, const char *id, bool coarse)
{
    if (item->depth > 0) {
        return g_strconcat(coarse ? "unclassified " : "", item->names[item->depth - 1], NULL);
    }
    g_autofree char *tag = short_id(id);
    return is_sequence(id) ? g_strconcat("ASV ", tag, NULL) : g_strdup(id);
}

/* Labels stand alone in figures, so those that several taxa share get the id too. */
static void set_labels(txs_study *study, const path *paths, scheme ranks)
{
    size_t depth = 0;
    for (size_t j = 0; j < study->num_taxa; j++) {
        depth = MAX(depth, paths[j].depth);
    }
    g_auto(GStrv) plain = g_new0(char *, study->num_taxa + 1);
    bool differ = false;
    for (size_t j = 0; j < study->num_taxa; j++) {
        bool coarse = ranks.standard && paths[j].depth < MIN(depth, GENUS + 1);
        plain[j] = plain_label(&paths[j], study->taxa[j], coarse);
        differ |= strcmp(plain[j], study->taxa[j]) != 0;
    }
    if (!differ) {
        return;
    }
    g_autoptr(GHashTable) shared = txs_repeated_names(plain, study->num_taxa);
    study->labels = g_new0(char *, study->num_taxa + 1);
    for (size_t j = 0; j < study->num_taxa; j++) {
        g_autofree char *tag =
            g_hash_table_contains(shared, plain[j]) ? short_id(study->taxa[j]) : NULL;
        study->labels[j] =
            tag != NULL ? g_strdup_printf("%s (%s)", plain[j], tag) : g_strdup(plain[j]);
    }
}

void txs_study_set_taxonomy(txs_study *study, const char *const *lineages)
{
    g_autoptr(GStringChunk) store = g_string_chunk_new(1 << 16);
    g_autofree path *paths = g_new(path, study->num_taxa);
    for (size_t j = 0; j < study->num_taxa; j++) {
        paths[j] = parse_path(lineages[j], store);
    }
    scheme ranks = find_scheme(paths, study->num_taxa);
    for (size_t j = 0; ranks.standard && j < study->num_taxa; j++) {
        place_by_rank(&paths[j], ranks);
        complete_species(&paths[j], store);
    }
    set_ranks(study, paths, ranks);
    set_labels(study, paths, ranks);
}
