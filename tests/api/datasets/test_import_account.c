/* Whatever the format and whatever is left out, the final notice accounts for every value that was
 * written to the file, and the study holds exactly the rest. */
#include "tests/api/datasets/fixture.h"

#include <string.h>

enum {
    MAX_TAXA = 30,
    MAX_SAMPLES = 20,
    GENERA = 4,
};

typedef enum {
    KEPT,
    UNASSIGNED,
    ORGANELLE,
    EXCLUDED_TAXON
} taxon_fate;
typedef enum {
    USED,
    UNLISTED,
    UNPLACED,
    OTHER_SITE,
    EXCLUDED_SAMPLE,
    NUM_SAMPLE_FATES
} sample_fate;
typedef enum {
    BY_TAXON,
    BY_SAMPLE,
    LONG,
    PROFILES,
    NUM_FORMS
} form;

/* A row of the file. Where it is stacked, a genus counts its species too. */
typedef struct {
    char id[48];
    taxon_fate fate;
    int written[MAX_SAMPLES];
    int own[MAX_SAMPLES];
} taxon;

typedef struct {
    taxon taxa[MAX_TAXA + GENERA + 1];
    int num_taxa;
    sample_fate samples[MAX_SAMPLES];
    int num_samples;
} world;

static taxon *add_taxon(world *study, GRand *random, taxon_fate fate, int most)
{
    taxon *item = &study->taxa[study->num_taxa++];
    item->fate = fate;
    for (int i = 0; i < study->num_samples; i++) {
        bool seen = study->num_taxa == 1 || g_rand_boolean(random);
        item->own[i] = item->written[i] = seen && most > 0 ? g_rand_int_range(random, 1, most) : 0;
    }
    return item;
}

static void make_world(world *study, GRand *random, bool stacked)
{
    study->num_samples = g_rand_int_range(random, 6, MAX_SAMPLES);
    for (int i = 4; i < study->num_samples; i++) {
        study->samples[i] = (sample_fate)g_rand_int_range(random, 0, NUM_SAMPLE_FATES);
    }
    int species = g_rand_int_range(random, GENERA, MAX_TAXA);
    for (int j = 0; j < species; j++) {
        taxon_fate fate = j % GENERA == GENERA - 1                       ? ORGANELLE
                          : j > 0 && g_rand_int_range(random, 0, 6) == 0 ? EXCLUDED_TAXON
                                                                         : KEPT;
        g_snprintf(add_taxon(study, random, fate, 100000)->id, sizeof study->taxa[0].id,
                   fate == ORGANELLE ? "g__Chloroplast|s__S%d_%d" : "g__G%d|s__S%d", j % GENERA, j);
    }
    for (int g = 0; stacked && g < GENERA; g++) {
        bool exact = g_rand_boolean(random);
        taxon *genus =
            add_taxon(study, random, g == GENERA - 1 ? ORGANELLE : KEPT, exact ? 0 : 1000);
        g_snprintf(genus->id, sizeof genus->id, g == GENERA - 1 ? "g__Chloroplast" : "g__G%d", g);
        for (int j = g; j < species; j += GENERA) {
            for (int i = 0; i < study->num_samples; i++) {
                genus->written[i] += study->taxa[j].own[i];
            }
        }
    }
    g_strlcpy(add_taxon(study, random, UNASSIGNED, 100000)->id, "unclassified",
              sizeof study->taxa[0].id);
}

static GBytes *write_wide(const world *study, bool by_taxon)
{
    int rows = by_taxon ? study->num_taxa : study->num_samples;
    int columns = by_taxon ? study->num_samples : study->num_taxa;
    GString *text = g_string_new(NULL);
    for (int r = -1; r < rows; r++) {
        for (int c = -1; c < columns; c++) {
            int j = by_taxon ? r : c;
            int i = by_taxon ? c : r;
            if (i >= 0) {
                g_string_append_printf(text, j >= 0 ? "%d" : "x%d",
                                       j >= 0 ? study->taxa[j].written[i] : i);
            } else {
                g_string_append(text, j >= 0 ? study->taxa[j].id : "id");
            }
            g_string_append_c(text, c + 1 < columns ? '\t' : '\n');
        }
    }
    return g_string_free_to_bytes(text);
}

static GBytes *write_entries(const world *study, int first, int end)
{
    bool several = end > first + 1;
    GString *text = g_string_new(several ? "taxon\tcount\tsample\n" : "taxon\tcount\n");
    for (int j = 0; j < study->num_taxa; j++) {
        for (int i = first; i < end; i++) {
            if (study->taxa[j].written[i] > 0 || i == 0) {
                g_string_append_printf(text, several ? "%s\t%d\tx%d\n" : "%s\t%d\n",
                                       study->taxa[j].id, study->taxa[j].written[i], i);
            }
        }
    }
    return g_string_free_to_bytes(text);
}

static GBytes *write_abundance(const world *study, form shape)
{
    if (shape != PROFILES) {
        return shape == LONG ? write_entries(study, 0, study->num_samples)
                             : write_wide(study, shape == BY_TAXON);
    }
    g_auto(GStrv) paths = g_new0(char *, MAX_SAMPLES + 1);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (int i = 0; i < study->num_samples; i++) {
        paths[i] = g_strdup_printf("x%d.tsv", i);
        g_ptr_array_add(files, write_entries(study, i, i + 1));
    }
    return txs_test_zip((const char *const *)paths, (GBytes **)files->pdata, true);
}

static char *write_samples(const world *study)
{
    GString *text = g_string_new("sample,subject,time,drug,body_site\n");
    for (int i = 0; i < study->num_samples; i++) {
        if (study->samples[i] == UNPLACED) {
            g_string_append_printf(text, "x%d,,,,gut\n", i);
        } else if (study->samples[i] != UNLISTED) {
            g_string_append_printf(text, "x%d,m,%d,%d,%s\n", i, i, i % 2,
                                   study->samples[i] == OTHER_SITE ? "skin" : "gut");
        }
    }
    return g_string_free(text, FALSE);
}

static char *write_spec(const world *study)
{
    g_autoptr(json_t) spec =
        txs_test_json("{'keep': {'body_site': 'gut'}, 'exclude': {'taxa': [], 'samples': []}}");
    json_t *exclude = json_object_get(spec, "exclude");
    for (int j = 0; j < study->num_taxa; j++) {
        if (study->taxa[j].fate == EXCLUDED_TAXON) {
            json_array_append_new(json_object_get(exclude, "taxa"), json_string(study->taxa[j].id));
        }
    }
    for (int i = 0; i < study->num_samples; i++) {
        if (study->samples[i] == EXCLUDED_SAMPLE) {
            json_array_append_new(json_object_get(exclude, "samples"), json_sprintf("x%d", i));
        }
    }
    return json_dumps(spec, JSON_EMBED);
}

/* The sum of the numbers in a text that the pattern captures. */
static double sum_of(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    double sum = 0;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *number = g_match_info_fetch(match, 1);
        sum += g_ascii_strtod(number, NULL);
    }
    return sum;
}

START_TEST(every_value_is_accounted_for)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    g_autofree world *study = g_new0(world, 1);
    make_world(study, random, _i / NUM_FORMS % 2 == 1);
    g_autoptr(GBytes) abundance = write_abundance(study, (form)(_i % NUM_FORMS));
    g_autofree char *samples = write_samples(study);
    g_autofree char *spec = write_spec(study);
    g_autoptr(GError) error = NULL;
    g_auto(txs_output) output = {0};
    txs_assert_ok(
        txs_try_import(&(txs_case){.abundance_bytes = abundance, .samples = samples, .spec = spec},
                       &output, &error),
        error);

    double written = 0;
    double kept = 0;
    for (int j = 0; j < study->num_taxa; j++) {
        for (int i = 0; i < study->num_samples; i++) {
            written += study->taxa[j].written[i];
            kept += study->taxa[j].fate == KEPT && study->samples[i] == USED ? study->taxa[j].own[i]
                                                                             : 0;
        }
    }
    ck_assert_double_eq(txs_study_total(output.study), kept);
    const char *account = txs_json_get_text(
        txs_find_item(json_object_get(output.result, "notices"), "code", "accounted"), "message");
    g_autofree char *opening = g_strdup_printf(
        "The file holds %d taxa and %d samples, with a total of %.0f. The study keeps %zu tax",
        study->num_taxa, study->num_samples, written, output.study->num_taxa);
    ck_assert_msg(g_str_has_prefix(account, opening), "%s, not: %s", opening, account);
    const char *rest = account + strlen(opening);
    ck_assert_double_eq(sum_of(rest, "total of (\\d+)"), kept);
    ck_assert_double_eq(sum_of(rest, "total (\\d+)\\)"), written - kept);
    ck_assert_double_eq(sum_of(rest, "(\\d+) tax") + (double)output.study->num_taxa,
                        study->num_taxa);
    ck_assert_double_eq(sum_of(rest, "(\\d+) sample"), study->num_samples);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, every_value_is_accounted_for, 0, 64);
}
