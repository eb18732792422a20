/* Leaving a sample out changes no other sample's time or exposure, and renaming a column changes
 * none in silence. */
#include "tests/api/datasets/fixture.h"

#include <string.h>

enum {
    SUBJECTS = 8,
    VISITS = 4,
    SAMPLES = SUBJECTS * VISITS,
};

/* Each is written into the samples table of the designs that name it. */
static const char *const columns[] = {"subject", "date", "day",   "week", "visit", "period", "arm",
                                      "phase",   "diet", "stage", "pond", "qc",    NULL};

#define ARM "'interventions': [{'column': 'arm', 'level': 'fibre', 'after': 0}]"

static const struct {
    const char *columns;
    const char *spec;
} designs[] = {
    {"date arm pond", ARM ", 'align': {}"},
    {"date arm", "'interventions': [{'column': 'arm', 'level': 'fibre', 'after': '2024-03-12'}]"},
    {"date phase", "'interventions': ['phase'], 'align': {'column': 'phase', 'level': 'abx'}"},
    {"day visit phase", "'interventions': [{'column': 'phase', 'level': 'abx'}]"},
    {"day date arm pond", ARM},
    {"day period diet",
     "'interventions': [{'column': 'diet', 'level': 'fibre', 'first_sample': 'baseline'}]"},
    {"day period diet stage", "'interventions': [{'column': 'diet', 'level': 'fibre'}]"},
    {"week period diet", "'interventions': [{'column': 'diet', 'level': 'fibre', 'after': 0}], "
                         "'period_starts': {'1': 0, '2': 8}"},
};

typedef enum {
    NEVER_SEQUENCED,
    ALL_ZEROS,
    WITHOUT_LOAD,
    EXCLUDED,
    NOT_KEPT,
    NUM_WAYS,
} way;

typedef struct {
    size_t design;
    int absent; /* a sample, or -1 */
    way how;
    const char *renamed; /* a column, or NULL */
} variant;

static char *cell_of(const char *column, int sample, const variant *own)
{
    static const char *const phases[] = {"pre", "abx", "abx", "post"};
    int subject = sample / VISITS;
    int visit = sample % VISITS;
    int day = 7 * visit + (visit > 0) * (subject % 3);
    switch (txs_find_name(columns, column)) {
    case 0:
        return g_strdup_printf("m%d", subject);
    case 1:
        return g_strdup_printf("2024-03-%02d", 1 + subject + day);
    case 2:
        return g_strdup_printf("%d", day);
    case 3:
        return g_strdup_printf("%d", 4 * (visit % 2));
    case 4:
        return g_strdup_printf("%d", visit + 1);
    case 5:
        return g_strdup_printf("%d", 1 + visit / 2);
    case 6:
        return g_strdup(subject < SUBJECTS / 2 ? "fibre" : "chow");
    case 7:
        return g_strdup(phases[visit]);
    case 8:
        return g_strdup((subject + visit / 2) % 2 == 0 ? "fibre" : "placebo");
    case 9:
        return g_strdup(visit % 2 == 0 ? "baseline" : "end");
    case 10:
        return g_strdup_printf("p%d", subject / 2);
    default:
        return g_strdup(sample == own->absent ? "fail" : "pass");
    }
}

static txs_study *import_variant(variant own)
{
    g_autofree char *listed = g_strconcat("subject qc ", designs[own.design].columns, NULL);
    g_auto(GStrv) names = g_strsplit(listed, " ", -1);
    g_autoptr(GString) samples = g_string_new("sample");
    g_autoptr(GString) counts = g_string_new("sample,t1,t2\n");
    g_autoptr(GString) loads = g_string_new("sample,copies\n");
    for (char **name = names; *name != NULL; name++) {
        g_string_append_printf(samples, ",%s", g_strcmp0(*name, own.renamed) == 0 ? "zz" : *name);
    }
    for (int i = 0; i < SAMPLES; i++) {
        g_string_append_printf(samples, "\ns%d", i);
        for (char **name = names; *name != NULL; name++) {
            g_autofree char *cell = cell_of(*name, i, &own);
            g_string_append_printf(samples, ",%s", cell);
        }
        way how = i == own.absent ? own.how : NUM_WAYS;
        g_string_append_printf(counts, how == ALL_ZEROS ? "%s%d,0,0\n" : "%s%d,5,7\n",
                               how == NEVER_SEQUENCED ? "blank" : "s", i);
        g_string_append_printf(loads, how == WITHOUT_LOAD ? "s%d,\n" : "s%d,1000\n", i);
    }
    g_autoptr(GString) spec = g_string_new(designs[own.design].spec);
    if (own.renamed != NULL) {
        g_autofree char *quoted = g_strdup_printf("'%s'", own.renamed);
        g_string_replace(spec, quoted, "'zz'", 0);
    }
    g_string_append(spec, own.how == NOT_KEPT ? ", 'keep': {'qc': 'pass'}" : "");
    if (own.how == EXCLUDED) {
        g_string_append_printf(spec, ", 'exclude': {'samples': ['s%d']}", own.absent);
    }
    g_autoptr(GError) error = NULL;
    g_auto(txs_output) output = {0};
    txs_case input = {
        .abundance = counts->str, .samples = samples->str, .loads = loads->str, .spec = spec->str};
    if (!txs_try_import(&input, &output, &error)) {
        const txs_diagnostic *question = txs_error_faults(error)->pdata[0];
        ck_assert_msg(own.renamed != NULL && question->remedies->len > 0, "%s", error->message);
    }
    return g_steal_pointer(&output.study);
}

/* The sample's subject, time and exposures. */
static char *describe(const txs_study *study, size_t i)
{
    size_t subject = study->sample_subjects[i];
    double time = study->sample_times[i];
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s at %g:", study->subjects[subject], time);
    for (const txs_intervention *item = study->interventions;
         item < study->interventions + study->num_interventions; item++) {
        g_string_append_printf(text, " %s %g", item->name,
                               item->readings != NULL ? item->readings[i] : 0);
        for (const txs_course *course = item->courses; course < item->courses + item->num_courses;
             course++) {
            if (course->subject == subject) {
                g_string_append_printf(text, " from %g to %g", course->start, course->end);
            }
        }
    }
    return g_string_free(text, FALSE);
}

static void assert_same_samples(const txs_study *study, const txs_study *whole)
{
    for (size_t i = 0; i < study->num_samples; i++) {
        gssize own = txs_find_name((const char *const *)whole->samples, study->samples[i]);
        g_autofree char *found = describe(study, i);
        g_autofree char *expected = describe(whole, (size_t)own);
        if (strcmp(found, expected) != 0) {
            ck_abort_msg("%s is %s, not %s", study->samples[i], found, expected);
        }
    }
    ck_assert((study->suspected_group == NULL) == (whole->suspected_group == NULL));
}

START_TEST(leaving_out_a_sample_moves_no_other)
{
    size_t design = (size_t)_i;
    g_autoptr(txs_study) whole = import_variant((variant){design, .absent = -1});
    ck_assert_uint_eq(whole->num_samples, SAMPLES);
    for (int sample = 0; sample < SAMPLES; sample++) {
        /* Every way for the first subject, and one for each other sample. */
        for (int k = 0; k < (sample < VISITS ? NUM_WAYS : 1); k++) {
            g_autoptr(txs_study) study =
                import_variant((variant){design, sample, .how = (way)((sample + k) % NUM_WAYS)});
            ck_assert_uint_eq(study->num_samples, SAMPLES - 1);
            assert_same_samples(study, whole);
        }
    }
}
END_TEST

START_TEST(renaming_a_column_changes_nothing_or_asks)
{
    size_t design = (size_t)_i;
    g_autoptr(txs_study) whole = import_variant((variant){design, .absent = -1});
    size_t imported = 0;
    for (const char *const *name = columns; *name != NULL; name++) {
        g_autoptr(txs_study) study = import_variant((variant){design, -1, .renamed = *name});
        if (study != NULL) {
            ck_assert_uint_eq(study->num_samples, SAMPLES);
            assert_same_samples(study, whole);
            imported++;
        }
    }
    ck_assert_uint_ge(imported, G_N_ELEMENTS(columns) - 4);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, leaving_out_a_sample_moves_no_other, 0, G_N_ELEMENTS(designs));
    tcase_add_loop_test(cases, renaming_a_column_changes_nothing_or_asks, 0, G_N_ELEMENTS(designs));
}
