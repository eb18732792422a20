#include "core/import/text/roles.h"

#include "core/import/text/cells.h"

#include "core/study/study.h"

#include <string.h>

/* Whether the name is one of the nouns, alone or in a form such as unique_mouse_id or CageNo. */
static bool names_noun(const char *name, const char *nouns)
{
    static const char *const endings[] = {"", "id", "no", "nr", "num", "number", "name", "code"};
    g_autofree char *folded = txs_fold_name(name);
    const char *stem = folded + (g_str_has_prefix(folded, "unique") ? strlen("unique") : 0);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(stem, endings[i])) {
            g_autofree char *noun = g_strndup(stem, strlen(stem) - strlen(endings[i]));
            if (txs_is_one_of(noun, nouns)) {
                return true;
            }
        }
    }
    return false;
}

/* The lower-case words of days_since_start, "Time (h)" or StudyDay. */
static char **split_words(const char *name)
{
    g_autoptr(GString) spaced = g_string_new(NULL);
    for (const char *at = name; *at != '\0'; at++) {
        bool gap =
            !g_ascii_isalnum(*at) || (at > name && g_ascii_isupper(*at) && g_ascii_islower(at[-1]));
        if (gap && spaced->len > 0 && spaced->str[spaced->len - 1] != ' ') {
            g_string_append_c(spaced, ' ');
        }
        if (g_ascii_isalnum(*at)) {
            g_string_append_c(spaced, g_ascii_tolower(*at));
        }
    }
    return g_strsplit(g_strchomp(spaced->str), " ", 16);
}

static bool has_word(const char *name, const char *wanted)
{
    g_auto(GStrv) words = split_words(name);
    for (char **word = words; *word != NULL; word++) {
        if (txs_is_one_of(*word, wanted)) {
            return true;
        }
    }
    return false;
}

bool txs_names_sample(const char *name)
{
    return names_noun(name, "sample samples xsample specimen library") || txs_name_is(name, "id");
}

bool txs_names_subject(const char *name)
{
    return names_noun(name, "subject subj hostsubject mouse mice animal patient participant "
                            "individual person volunteer donor child infant baby rat pig piglet "
                            "cow calf dog bird fish tank reactor") ||
           txs_name_is(name, "hostid host studyid pid");
}

bool txs_names_group(const char *name)
{
    return has_word(name, "cage cages litter household pen coop") ||
           names_noun(name, "cage litter household pen family tank dam");
}

bool txs_names_load(const char *name)
{
    return has_word(name, "load loads qpcr copies density biomass cells") ||
           txs_name_is(name, "value total qpcr");
}

bool txs_names_taxon(const char *name)
{
    return names_noun(name, "otu otus xotu asv asvs feature clade taxa zotu esv sv") ||
           txs_name_is(name, "id name taxonid");
}

bool txs_names_lineage(const char *name)
{
    return txs_name_is(name, "taxonomy taxon lineage consensuslineage classification "
                             "consensustaxonomy taxonomystring");
}

bool txs_names_treatment(const char *name)
{
    return has_word(name, "treatment treated intervention diet arm phase period antibiotic "
                          "antibiotics abx drug dose exposure perturbation challenge");
}

/* Such as start, "Start (day)" or week_start. */
static bool names_bound(const char *name, const char *bounds)
{
    g_auto(GStrv) words = split_words(name);
    size_t count = g_strv_length(words);
    const char *other = count == 2 && txs_is_one_of(words[0], bounds)   ? words[1]
                        : count == 2 && txs_is_one_of(words[1], bounds) ? words[0]
                                                                        : NULL;
    return txs_name_is(name, bounds) || (other != NULL && (txs_time_unit_in(other) != NULL ||
                                                           txs_is_one_of(other, "time date")));
}

bool txs_names_start(const char *name)
{
    return names_bound(name, "start begin from") ||
           txs_name_is(name, "after starttime startday startdate");
}

bool txs_names_end(const char *name)
{
    return names_bound(name, "end stop until to") ||
           txs_name_is(name, "endtime endday enddate stoptime stopday stopdate");
}

bool txs_names_period(const char *name)
{
    return has_word(name, "period periods") || names_noun(name, "phase round cycle leg block");
}

bool txs_names_id(const char *name)
{
    return has_word(name, "id barcode") || txs_names_sample(name);
}

bool txs_names_total(const char *name)
{
    return txs_name_is(
        name, "total totals sum grandtotal totalreads totalcounts rowsums colsums rowsum colsum");
}

bool txs_names_tax_id(const char *name)
{
    return txs_name_is(name, "ncbitaxid taxonomyid taxid cladetaxid");
}

bool txs_names_annotation(const char *name)
{
    return txs_names_tax_id(name) ||
           txs_name_is(
               name,
               "numotus numasvs numphylotypes numrps label taxonomylvl confidence sequence "
               "additionalspecies idlineage ranklineage subspecies speciessubgroup speciesgroup");
}

bool txs_names_metadata(const char *name)
{
    enum {
        MOST_WORDS = 4,
        LONGEST = 40
    };
    g_auto(GStrv) words =
        strlen(name) <= LONGEST && strpbrk(name, ";|") == NULL ? split_words(name) : NULL;
    if (words == NULL || g_strv_length(words) > MOST_WORDS) {
        return false;
    }
    return txs_names_sample(name) || txs_names_subject(name) || txs_names_time(name) ||
           txs_names_occasion(name) || txs_names_group(name) || txs_names_period(name) ||
           txs_names_treatment(name) || txs_names_batch(name) || txs_names_cycles(name) ||
           has_word(
               name,
               "age sex gender bmi weight height ph temperature load qpcr depth shannon richness "
               "simpson chao1 replicate score") ||
           txs_name_is(name, "group site cohort reads libsize librarysize");
}

bool txs_names_cycles(const char *name)
{
    g_autofree char *folded = txs_fold_name(name);
    folded[strcspn(folded, "0123456789")] = '\0';
    return has_word(name, "ct cq cp cycle cycles threshold") ||
           txs_is_one_of(folded, "ct cq meanct meancq ctmean cqmean ctvalue");
}

bool txs_means_baseline(const char *label)
{
    g_autofree char *folded = txs_fold_name(label);
    folded[strcspn(folded, "0123456789")] = '\0';
    return txs_is_one_of(
               folded, "baseline base bl pre before start pretreatment predose preintervention") ||
           has_word(label, "baseline pre before");
}

bool txs_means_rest(const char *label)
{
    return txs_means_baseline(label) || txs_parse_switch(label) == 0 ||
           has_word(label,
                    "control ctrl ctl placebo vehicle sham none untreated washout post after "
                    "recovery followup rest chow water saline pbs habitual") ||
           txs_name_is(label, "runin washout followup");
}

const char *txs_time_unit_in(const char *name)
{
    static const char *const units[][2] = {
        {"day", "day days d dpi dol studyday"},
        {"week", "week weeks wk wks"},
        {"hour", "hour hours hr hrs h hpi"},
        {"month", "month months"},
        {"year", "year years yr"},
        {"minute", "minute minutes min mins"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (has_word(name, units[i][1])) {
            return units[i][0];
        }
    }
    return NULL;
}

bool txs_names_time(const char *name)
{
    static const char units[] =
        "day days dpi dol week weeks hour hours hpi month months year years "
        "minute minutes";
    g_auto(GStrv) words = split_words(name);
    if (txs_name_is(name, "time t studyday") || txs_name_is(name, units)) {
        return true;
    }
    if (g_strv_length(words) < 2) {
        return false;
    }
    if (txs_is_one_of(words[0], "time study experiment experimental collection sampling sample "
                                "gestational relative age")) {
        return txs_time_unit_in(name) != NULL;
    }
    return txs_is_one_of(words[0], units) &&
           (txs_is_one_of(words[1], "since post after from relative no num number") ||
            (strcmp(words[1], "of") == 0 && has_word(name, "life study experiment gestation")));
}

bool txs_names_occasion(const char *name)
{
    return names_noun(name, "timepoint visit") ||
           txs_name_is(name,
                       "date datetime timestamp collectiondate collectiontimestamp sampledate "
                       "samplingdate datecollected dateofcollection collectiontime "
                       "samplingtime sampletime visitdate");
}

const char *txs_rank_name(char letter)
{
    static const char *const names[] = {"domain", "kingdom", "phylum",  "class", "order",
                                        "family", "genus",   "species", "strain"};
    const char *letters = TXS_RANK_LETTERS;
    const char *found = letter != '\0' ? strchr(letters, letter) : NULL;
    return found != NULL ? names[found - letters] : NULL;
}

char txs_rank_letter(const char *name)
{
    g_autofree char *folded = txs_fold_name(name);
    for (const char *letter = TXS_RANK_LETTERS; *letter != '\0'; letter++) {
        if (strcmp(folded, txs_rank_name(*letter)) == 0) {
            return *letter;
        }
    }
    return strcmp(folded, "superkingdom") == 0 ? 'd' : '\0';
}

bool txs_names_level(const char *name)
{
    g_autofree char *folded = txs_fold_name(name);
    char *digits = folded + strcspn(folded, "0123456789");
    bool numbered = *digits != '\0' && digits[strspn(digits, "0123456789")] == '\0';
    *digits = '\0';
    return numbered && txs_is_one_of(folded, "rank level ta taxon taxonomy");
}

bool txs_names_body_site(const char *name)
{
    return txs_name_is(name, "bodysite samplesite samplingsite tissue bodyhabitat hostbodysite "
                             "compartment anatomicalsite");
}

bool txs_names_site(const char *name)
{
    return txs_names_body_site(name) ||
           txs_name_is(name, "site sampletype specimentype samplesource location");
}

bool txs_names_setting(const char *name)
{
    return txs_names_group(name) ||
           txs_name_is(name, "experiment exp cohort room vendor study trial group arm");
}

bool txs_names_replicate(const char *name)
{
    return has_word(name, "replicate replicates rep repeat duplicate well");
}

bool txs_names_age(const char *name)
{
    return has_word(name, "age");
}

bool txs_names_measurement(const char *name)
{
    enum {
        LONGEST = 60
    };
    if (strlen(name) > LONGEST) {
        return false;
    }
    g_auto(GStrv) words = split_words(name);
    const char *const endings[] = {"yrate", "etate", "onate", "erate", "ctate",
                                   "inate", "ose",   "ine",   "ol"};
    bool chemical = false;
    for (size_t k = 0; words[0] != NULL && k < G_N_ELEMENTS(endings); k++) {
        chemical |= g_str_has_suffix(words[0], endings[k]);
    }
    return (chemical && !txs_is_one_of(words[0], "dose control baseline line protocol pool")) ||
           has_word(name,
                    "weight mg kg ug ng pg ml dl mmol umol percent pct cfu score tumors tumours "
                    "calprotectin crp insulin");
}
