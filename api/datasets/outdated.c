/* Signs, in what is stored beside a study, that a release before 0.3.0 may have misread its files.
 */
#include "api/datasets/datasets.h"

#include <string.h>

static const char *message_of(const json_t *dataset, const char *code)
{
    const json_t *notices = json_object_get(dataset, "notices");
    for (size_t i = 0; i < json_array_size(notices); i++) {
        if (g_strcmp0(txs_json_get_text(json_array_get(notices, i), "code"), code) == 0) {
            return txs_json_get_text(json_array_get(notices, i), "message");
        }
    }
    return NULL;
}

static bool has_any(const json_t *dataset, const char *codes)
{
    g_auto(GStrv) each = g_strsplit(codes, " ", -1);
    bool found = false;
    for (char **code = each; *code != NULL; code++) {
        found |= message_of(dataset, *code) != NULL;
    }
    return found;
}

static const json_t *setting(const json_t *dataset, const char *name)
{
    return json_object_get(json_object_get(dataset, "spec"), name);
}

static bool times_shifted(const json_t *dataset)
{
    const json_t *align = setting(dataset, "align");
    bool from_samples = json_is_object(align) && (json_object_get(align, "column") == NULL ||
                                                  json_object_get(align, "level") != NULL);
    return (from_samples || has_any(dataset, "dates_counted baselines_untreated")) &&
           has_any(dataset, "samples_without_abundances samples_excluded samples_not_kept "
                            "samples_empty samples_without_load");
}

static bool starts_unaligned(const json_t *dataset)
{
    const json_t *interventions = setting(dataset, "interventions");
    bool numbered = false;
    for (size_t i = 0; i < json_array_size(interventions); i++) {
        numbered |= json_is_number(json_object_get(json_array_get(interventions, i), "after"));
    }
    return numbered && has_any(dataset, "dates_counted");
}

static bool group_unasked(const json_t *dataset)
{
    const json_t *covariates = json_object_get(dataset, "covariates");
    bool shared = false;
    for (size_t k = 0; k < json_array_size(covariates); k++) {
        size_t levels = json_array_size(json_object_get(json_array_get(covariates, k), "levels"));
        shared |= levels >= 4 && 3 * levels <= 2 * txs_json_get_size(dataset, "num_subjects");
    }
    return shared && json_object_get(setting(dataset, "columns"), "group") == NULL &&
           txs_json_get_text(dataset, "suspected_group") == NULL;
}

static bool series_averaged(const json_t *dataset)
{
    const char *message = message_of(dataset, "samples_averaged");
    const char *count = message != NULL ? strchr(message, '(') : NULL;
    return count != NULL &&
           2 * g_ascii_strtoull(count + 1, NULL, 10) > txs_json_get_size(dataset, "num_samples");
}

static bool values_guessed(const json_t *dataset)
{
    const char *message = message_of(dataset, "long_table");
    return message != NULL && strstr(message, "bundance, and") == NULL &&
           has_any(dataset, "columns_ignored") &&
           txs_json_get_text(setting(dataset, "columns"), "abundance") == NULL;
}

static bool strangers_kept(const json_t *dataset)
{
    const char *message = message_of(dataset, "scale_guessed");
    return message != NULL && strstr(message, "neither whole numbers nor shares") != NULL &&
           has_any(dataset, "metadata_in_abundances");
}

static bool reports_misread(const json_t *dataset)
{
    const char *message = message_of(dataset, "profiles_read");
    return message != NULL && strstr(message, "Kraken") != NULL &&
           has_any(dataset, "unresolved_kept");
}

static bool r_misread(const json_t *dataset)
{
    const json_t *files = json_object_get(dataset, "files");
    bool from_r = false;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *name = txs_json_get_text(json_array_get(files, i), "name");
        from_r |=
            name != NULL && g_regex_match_simple("\\.(rds|rda|rdata)$", name, G_REGEX_CASELESS, 0);
    }
    const json_t *subjects = json_object_get(dataset, "subjects");
    bool garbled = false;
    for (size_t s = 0; s < json_array_size(subjects); s++) {
        garbled |= strstr(json_string_value(json_array_get(subjects, s)), "\ufffd") != NULL;
    }
    return garbled || (from_r && (has_any(dataset, "dates_counted times_aligned") ||
                                  json_is_true(json_object_get(dataset, "has_loads"))));
}

static const struct {
    bool (*shows)(const json_t *dataset);
    const char *doubt;
} signs[] = {
    {times_shifted, "samples were left out before the times were counted, so a treated sample may "
                    "have become a baseline"},
    {starts_unaligned, "the treatment's start was counted from the first date of the whole study, "
                       "which is wrong if the subjects began on different dates"},
    {group_unasked, "a column that may put the subjects in groups, such as litters, was not asked "
                    "about"},
    {series_averaged,
     "most samples were averaged with another, which may be of another site or kind"},
    {values_guessed, "the column that was read as the abundances may hold each sample's total"},
    {strangers_kept, "columns of other measurements may have been read as taxa"},
    {reports_misread,
     "the rounding in Bracken's reports, or the domains in Kraken's, may have been "
     "misread"},
    {r_misread, "the time zones, units, large integers and encodings of R files were not honoured"},
};

void txs_dataset_flag_outdated(json_t *dataset)
{
    if (json_object_get(dataset, "randomised") != NULL || setting(dataset, "abundance") == NULL) {
        return;
    }
    g_autoptr(GPtrArray) notices = txs_diagnostics_new();
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (signs[i].shows(dataset)) {
            txs_warn(
                notices, "import_again",
                "Import this study again, by revising it. In the earlier version that read it, %s.",
                signs[i].doubt);
        }
    }
    json_t *all = txs_json_diagnostics(notices);
    json_array_extend(all, json_object_get(dataset, "notices"));
    json_object_set_new(dataset, "notices", all);
}
