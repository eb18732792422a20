#include "core/import/text/lineage.h"

#include "core/import/text/cells.h"
#include "core/import/text/names.h"
#include "core/import/text/roles.h"

#include <string.h>

enum {
    MAX_DEPTH = 16, /* of the names that are kept */
    NUM_LETTERS = sizeof TXS_RANK_LETTERS - 1,
    TOP_DOMAIN = 0,
    KINGDOM = 1,
    FAMILY = 5,
    GENUS = 6,
    SPECIES = 7,
    LONG_ID = 20,
    SHORT_ID = 8,
};

bool txs_has_rank_prefix(const char *name)
{
    return g_ascii_isalpha(name[0]) && name[1] == '_' && name[2] == '_';
}

void txs_lineage_append(GString *lineage, char letter, const char *name)
{
    if (lineage->len > 0) {
        g_string_append_c(lineage, ';');
    }
    if (letter != '\0') {
        g_string_append(g_string_append_c(lineage, letter), "__");
        name += txs_has_rank_prefix(name) ? 3 : 0;
    }
    size_t start = lineage->len;
    g_string_append(lineage, *name != '\0' || lineage->len > 0 ? name : " ");
    g_strdelimit(lineage->str + start, ";|", ' ');
}

/* SINTAX writes d:Bacteria,p:Firmicutes. */
static bool is_sintax(const char *text)
{
    return txs_rank_name(text[0]) != NULL && text[1] == ':';
}

bool txs_looks_like_lineage(const char *text)
{
    return txs_has_rank_prefix(text) || is_sintax(text) ||
           (strchr(text, ';') != NULL && strstr(text, ";size=") == NULL && g_ascii_isalpha(*text));
}

/* The length of the genus that opens a name such as "Bacteroides dorei", "[Clostridium]_leptum" or
 * "Candidatus Arthromitus sp."; else 0. */
static size_t genus_length(const char *name)
{
    static const char candidate[] = "Candidatus";
    const char *gap = strchr(name, ' ') != NULL ? " " : "_";
    size_t start =
        g_str_has_prefix(name, candidate) && name[strlen(candidate)] == *gap ? sizeof candidate : 0;
    size_t end = start + strcspn(name + start, gap);
    const char *word = name + start + (name[start] == '[');
    const char *epithet = name + end + (name[end] != '\0');
    g_autofree char *genus = g_strndup(name, end);
    bool latin = g_ascii_isupper(word[0]) && g_ascii_islower(word[1]) && g_ascii_islower(word[2]) &&
                 g_ascii_islower(epithet[0]) && g_ascii_islower(epithet[1]);
    bool higher = g_str_has_suffix(genus, "aceae") || g_str_has_suffix(genus, "ales") ||
                  g_str_has_prefix(epithet, "bacterium");
    bool binned = g_str_has_prefix(epithet, "SGB") &&
                  g_ascii_isupper(word[0]); /* as MetaPhlAn names new species */
    return (latin || binned) && !higher ? end : 0;
}

static bool is_sequence(const char *id)
{
    return strlen(id) > LONG_ID && id[strspn(id, "ACGTNacgtn")] == '\0';
}

bool txs_looks_like_taxon(const char *name)
{
    g_autofree char *stem = g_strndup(name, strcspn(name, "0123456789"));
    return txs_looks_like_lineage(name) || is_sequence(name) || g_str_has_suffix(name, "aceae") ||
           (genus_length(name) > 0 && !txs_names_metadata(name)) ||
           (name[strlen(stem)] != '\0' && txs_name_is(stem, "otu asv zotu sv esv taxon tax"));
}

typedef struct {
    const char *names[MAX_DEPTH]; /* NULL where unassigned */
    char letters[MAX_DEPTH];      /* 0 where there is no prefix */
    size_t depth;
    bool lacks_kingdom; /* whether its second name says so, as Bacteria_none does */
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
    return txs_is_missing(name) || name[strspn(name, "_")] == '\0' ||
           g_str_has_prefix(name, "un_") || g_str_has_suffix(name, "_none");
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
    if (txs_has_rank_prefix(name)) {
        *letter = g_ascii_tolower(name[0]);
        return g_strchug(name + 3);
    }
    if (g_str_has_prefix(name, "sk__")) {
        *letter = 'd';
        return name + 4;
    }
    if (is_sintax(name)) {
        *letter = name[0];
        return name + 2;
    }
    size_t other = strspn(name, "abcdefghijklmnopqrstuvwxyz"); /* such as UNITE's sh__ */
    if (other >= 2 && other <= 3 && g_str_has_prefix(name + other, "__")) {
        *letter = TXS_UNRANKED;
        return name + other + 2;
    }
    /* SILVA numbers its levels: D_0__Bacteria. */
    size_t digits = g_str_has_prefix(name, "D_") ? strspn(name + 2, "0123456789") : 0;
    return digits > 0 && g_str_has_prefix(name + 2 + digits, "__") ? name + digits + 4 : name;
}

static path parse_path(const char *text, GStringChunk *store)
{
    path parsed = {0};
    char *rest = g_string_chunk_insert(store, text != NULL ? text : "");
    const char *dividers = is_sintax(rest) ? ",;" : ";|";
    for (size_t level = 0; rest != NULL && level < MAX_DEPTH;) {
        const char *name = clean_name(strsep(&rest, dividers), &parsed.letters[level]);
        bool above_domains =
            level == 0 && rest != NULL &&
            (g_ascii_strcasecmp(name, "root") == 0 || strcmp(name, "cellular organisms") == 0);
        if (above_domains || parsed.letters[level] == TXS_UNRANKED) {
            parsed.letters[level] = '\0';
            continue;
        }
        parsed.lacks_kingdom |= level == KINGDOM && g_str_has_suffix(name, "_none");
        if (!is_placeholder(name)) {
            parsed.names[level] = name;
            parsed.depth = level + 1;
        }
        level++;
    }
    return parsed;
}

bool txs_means_unassigned(const char *id)
{
    enum {
        LONGEST = 400
    };
    char copy[LONGEST];
    if (*id == '\0' || g_strlcpy(copy, id, sizeof copy) >= sizeof copy) {
        return false;
    }
    char letter = '\0';
    char *rest = copy;
    const char *first = clean_name(strsep(&rest, ";|"), &letter);
    if (txs_is_one_of(first, "UNMAPPED UNINTEGRATED UNGROUPED READS_UNMAPPED UniRef90_unknown "
                             "UniRef50_unknown -1 (blank)")) {
        return true;
    }
    bool unassigned =
        *first == '\0' || strcmp(first, "NA") == 0 ||
        txs_name_is(first,
                    "unclassified unassigned unknown unmapped root nohit "
                    "nohits notassigned mappedunclassified mappedfiltered cellularorganisms");
    while (unassigned && rest != NULL) {
        unassigned = is_placeholder(clean_name(strsep(&rest, ";|"), &letter));
    }
    return unassigned;
}

bool txs_is_domain(const char *name)
{
    return name != NULL && txs_name_is(name, "bacteria archaea eukaryota eukarya fungi viruses");
}

bool txs_may_be_taxon(const char *name)
{
    return txs_means_unassigned(name) || txs_is_domain(name) || txs_names_total(name) ||
           txs_name_is(name, "other others remainder");
}

/* How the names of all lineages fall into ranks. */
typedef struct {
    bool prefixed;
    bool standard; /* by prefix, or by position below a known domain */
    bool two_tops; /* whether some lineage has both a domain and a kingdom */
} scheme;

/* Whether a lineage without prefixes shows a kingdom below its domain (1), shows none (-1), or
 * does not tell: by that name, or by where its family or its species stands. */
static int kingdom_vote(const path *item)
{
    const char *const *names = item->names;
    if (item->lacks_kingdom || (names[KINGDOM] != NULL &&
                                (g_str_has_suffix(names[KINGDOM], "ati") ||
                                 txs_is_one_of(names[KINGDOM], "Fungi Metazoa Viridiplantae")))) {
        return 1;
    }
    for (int shift = 0; shift <= 1; shift++) {
        const char *family = names[FAMILY - shift];
        const char *genus = names[GENUS - shift];
        const char *species = names[SPECIES - shift];
        if ((family != NULL && g_str_has_suffix(family, "aceae")) ||
            (genus != NULL && species != NULL && g_str_has_prefix(species, genus) &&
             genus_length(species) == strlen(genus))) {
            return shift == 0 ? 1 : -1;
        }
    }
    return 0;
}

static scheme find_scheme(const path *paths, size_t count)
{
    size_t known = 0;
    size_t prefixed = 0;
    size_t rooted = 0;
    size_t depth = 0;
    bool two_tops = false;
    gssize votes = 0;
    for (size_t j = 0; j < count; j++) {
        const path *item = &paths[j];
        if (item->depth > 0) {
            known++;
            prefixed += txs_rank_name(item->letters[item->depth - 1]) != NULL;
            rooted += txs_is_domain(item->names[0]);
            votes += kingdom_vote(item);
            depth = MAX(depth, item->depth);
            two_tops |=
                item->letters[0] == 'd' && item->letters[1] == 'k' && item->names[1] != NULL;
        }
    }
    bool by_prefix = 2 * prefixed > known;
    size_t deepest = SPECIES + (votes > 0   ? 2
                                : votes < 0 ? 1
                                            : 0); /* a sure rank allows a strain too */
    return (scheme){by_prefix, by_prefix || (2 * rooted > known && depth <= deepest),
                    by_prefix ? two_tops : votes > 0};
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
        place = level == 0 && !ranks.prefixed ? TOP_DOMAIN : place;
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

static void derive_genus(path *item, GStringChunk *store)
{
    size_t length = item->names[SPECIES] != NULL ? genus_length(item->names[SPECIES]) : 0;
    if (length > 0) {
        item->names[GENUS] = g_string_chunk_insert_len(store, item->names[SPECIES], (gssize)length);
    }
}

/* The genus that ends a description such as "a clade within genus Alistipes"; else NULL. */
static const char *described_genus(const char *name)
{
    static const char word[] = "genus ";
    const char *found = name != NULL ? strstr(name, word) : NULL;
    const char *genus = found != NULL ? found + strlen(word) : "";
    return g_ascii_isupper(*genus) && strchr(genus, ' ') == NULL &&
                   (found == name || found[-1] == ' ')
               ? genus
               : NULL;
}

/* Where the taxa have only names, and many are those of species, the names give the genus. */
static bool rank_by_names(const txs_study *study, path *paths, GStringChunk *store)
{
    size_t depth = 0;
    for (size_t j = 0; j < study->num_taxa; j++) {
        depth = MAX(depth, paths[j].depth);
    }
    size_t species = 0;
    for (size_t j = 0; j < study->num_taxa && depth <= 1; j++) {
        const char *name = depth == 0 ? study->taxa[j] : paths[j].names[0];
        species += name != NULL && genus_length(name) > 0;
    }
    bool enough = 4 * species > study->num_taxa;
    for (size_t j = 0; enough && j < study->num_taxa; j++) {
        const char *name = depth == 0 ? study->taxa[j] : paths[j].names[0];
        paths[j] = (path){.names[SPECIES] = name, .depth = name != NULL ? SPECIES + 1 : 0};
        g_autofree char *unnamed = g_strconcat(name != NULL ? name : "", " sp.", NULL);
        paths[j].names[GENUS] =
            name != NULL && genus_length(unnamed) == strlen(name) && strchr(name, '_') == NULL
                ? name
                : NULL;
        derive_genus(&paths[j], store);
        if (described_genus(name) != NULL) {
            paths[j] = (path){.names[GENUS] = described_genus(name), .depth = GENUS + 1};
        }
    }
    return enough;
}

static void unify_names(path *paths, size_t count, txs_speller speller)
{
    g_autofree const char **names = g_new(const char *, count);
    for (size_t place = 0; place < MAX_DEPTH; place++) {
        for (size_t j = 0; j < count; j++) {
            names[j] = paths[j].names[place];
        }
        txs_unify_labels(speller, names, count, (txs_place){.column = "the taxonomy"});
        for (size_t j = 0; j < count; j++) {
            paths[j].names[place] = names[j];
        }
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

void txs_study_set_taxonomy(txs_study *study, const char *const *lineages, txs_speller speller)
{
    g_autoptr(GStringChunk) store = g_string_chunk_new(1 << 16);
    g_autofree path *paths = g_new(path, study->num_taxa);
    for (size_t j = 0; j < study->num_taxa; j++) {
        paths[j] = parse_path(lineages[j], store);
    }
    scheme ranks = find_scheme(paths, study->num_taxa);
    for (size_t j = 0; ranks.standard && j < study->num_taxa; j++) {
        bool names_genus = !ranks.prefixed || memchr(paths[j].letters, 'g', MAX_DEPTH) != NULL;
        place_by_rank(&paths[j], ranks);
        if (!names_genus) {
            derive_genus(&paths[j], store);
        }
        complete_species(&paths[j], store);
    }
    ranks.standard = ranks.standard || rank_by_names(study, paths, store);
    unify_names(paths, study->num_taxa, speller);
    set_ranks(study, paths, ranks);
    set_labels(study, paths, ranks);
}
