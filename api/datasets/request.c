#include "api/datasets/request.h"

#include "api/base/schema.h"
#include "api/datasets/datasets.h"

#include <string.h>

json_t *txs_dataset_import_spec(json_t *request, GError **error)
{
    if (!txs_schema_apply("DatasetRequest", request, "", error)) {
        return NULL;
    }
    g_autoptr(json_t) spec = json_pack("{s:s}", "type", "import");
    json_object_update_new(spec, json_deep_copy(request));
    return txs_schema_apply("ImportSpec", spec, "", error) ? g_steal_pointer(&spec) : NULL;
}

json_t *txs_dataset_file_ids(const json_t *request)
{
    json_t *ids = json_array();
    for (txs_input_kind kind = 0; kind < TXS_NUM_INPUTS; kind++) {
        json_t *id = json_object_get(request, txs_inputs[kind].field);
        if (json_is_string(id)) {
            json_array_append(ids, id);
        }
    }
    return ids;
}

const char *txs_encoding_of(const json_t *spec, const char *field)
{
    const json_t *encoding = json_object_get(spec, "encoding");
    return json_is_string(encoding) ? json_string_value(encoding)
                                    : txs_json_get_text(encoding, field);
}

static void *own(txs_import_plan *plan, void *memory)
{
    g_ptr_array_add(plan->owned, memory);
    return memory;
}

static bool open_files(txs_import_plan *plan, const json_t *spec, const txs_host *host,
                       GError **error)
{
    for (txs_input_kind kind = 0; kind < TXS_NUM_INPUTS; kind++) {
        const char *field = txs_inputs[kind].field;
        const char *id = txs_json_get_text(spec, field);
        txs_upload *upload = &plan->request.uploads[kind];
        *upload = (txs_upload){.field = field,
                               .kind = kind,
                               .sheet = txs_json_get_text(json_object_get(spec, "sheets"), field),
                               .encoding = txs_encoding_of(spec, field)};
        if (id == NULL) {
            continue;
        }
        g_autofree char *name = NULL;
        upload->bytes = host->open_file(host->context, id, &name, error);
        if (upload->bytes == NULL) {
            return false;
        }
        upload->name = own(plan, g_utf8_make_valid(name != NULL && *name ? name : field, -1));
    }
    return true;
}

/* A label that the request may give as a number. */
static const char *label_in(txs_import_plan *plan, const json_t *value)
{
    if (!json_is_number(value)) {
        return json_is_string(value)
                   ? own(plan, g_utf8_normalize(json_string_value(value), -1, G_NORMALIZE_NFC))
                   : NULL;
    }
    char *text = own(plan, g_malloc(G_ASCII_DTOSTR_BUF_SIZE));
    return g_ascii_formatd(text, G_ASCII_DTOSTR_BUF_SIZE, "%.15g", json_number_value(value));
}

static const char *label_of(txs_import_plan *plan, const json_t *object, const char *key)
{
    return label_in(plan, json_object_get(object, key));
}

/* One name or several as a list; NULL for null or nothing. */
static const char *const *names_of(txs_import_plan *plan, const json_t *value)
{
    if (value == NULL || json_is_null(value)) {
        return NULL;
    }
    const char **names = own(plan, g_new0(const char *, json_array_size(value) + 2));
    names[0] = label_in(plan, value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        names[i] = label_in(plan, json_array_get(value, i));
    }
    return names;
}

static txs_moment moment_of(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return (txs_moment){json_is_number(value) || json_is_string(value), json_number_value(value),
                        json_string_value(value)};
}

/* The index of the field's value among `choices`, or `otherwise` if it is null. */
static int choice_of(const json_t *spec, const char *key, const char *const *choices, int otherwise)
{
    const char *text = txs_json_get_text(spec, key);
    return text != NULL ? (int)txs_find_name(choices, text) : otherwise;
}

static void read_settings(txs_import_request *request, const json_t *spec)
{
    static const char *const marks[] = {"", ".", ",", NULL};
    static const char *const sides[] = {"samples_in_rows", "samples_in_columns", NULL};
    static const char *const orders[] = {"", "day_month", "month_day", NULL};
    static const char *const cases[] = {"", "merge", "keep", NULL};
    request->letter_case = (txs_case_rule)choice_of(spec, "letter_case", cases, TXS_CASE_UNSTATED);
    request->reading.empty_as_zero = json_is_true(json_object_get(spec, "empty_as_zero"));
    request->id_pattern = txs_json_get_text(spec, "id_pattern");
    request->reading.level = txs_json_get_text(spec, "level");
    request->reading.mark = (txs_mark)choice_of(spec, "decimal_mark", marks, TXS_MARK_UNKNOWN);
    request->sample_side = (txs_side)choice_of(spec, "orientation", sides, TXS_EITHER_SIDE);
    request->match_ids =
        (txs_match_rule)choice_of(spec, "match_ids", txs_match_rule_names, TXS_MATCH_UNSTATED);
    request->scale_given = txs_json_get_text(spec, "scale") != NULL;
    request->scale = (txs_scale)choice_of(spec, "scale", txs_scale_names, TXS_SCALE_COUNTS);
    request->date_order =
        (txs_date_order)choice_of(spec, "date_order", orders, TXS_DATE_ORDER_UNKNOWN);
    static const char *const empties[] = {"", "above", "everyone", NULL};
    request->empty_subject =
        (txs_empty_subject)choice_of(spec, "empty_subject", empties, TXS_EMPTY_UNSTATED);
    request->reading.time_zone = txs_json_get_text(spec, "time_zone");
    request->time_unit = txs_json_get_text(spec, "time_unit");
}

static void read_columns(txs_import_plan *plan, const json_t *spec)
{
    static const char *const none[] = {NULL};
    txs_import_request *request = &plan->request;
    const json_t *columns = json_object_get(spec, "columns");
    const json_t *group = json_object_get(columns, "group");
    request->sample_column = txs_json_get_text(columns, "sample");
    request->subject_columns = names_of(plan, json_object_get(columns, "subject"));
    request->time_column = txs_json_get_text(columns, "time");
    request->period_column = txs_json_get_text(columns, "period");
    request->load_columns = names_of(plan, json_object_get(columns, "load"));
    request->metadata_columns = names_of(plan, json_object_get(columns, "metadata"));
    request->reading.value_column = txs_json_get_text(columns, "abundance");
    request->group_columns = json_is_null(group) ? none : names_of(plan, group);
    request->site_column = txs_json_get_text(columns, "site");
    request->replicate_columns = names_of(plan, json_object_get(columns, "replicate"));
    request->measurement_columns = names_of(plan, json_object_get(columns, "measurements"));
    const json_t *measured_at = json_object_get(columns, "measurement_time");
    request->measurement_time = json_is_null(measured_at) ? none : names_of(plan, measured_at);
    request->randomised = json_is_true(json_object_get(spec, "randomised"));
    request->covariates = names_of(plan, json_object_get(spec, "covariates"));
    request->categorical = names_of(plan, json_object_get(spec, "categorical"));
}

static void read_selection(txs_import_plan *plan, const json_t *spec)
{
    txs_import_request *request = &plan->request;
    const json_t *exclude = json_object_get(spec, "exclude");
    request->exclude = (txs_exclusion){names_of(plan, json_object_get(exclude, "taxa")),
                                       names_of(plan, json_object_get(exclude, "samples")),
                                       names_of(plan, json_object_get(exclude, "subjects"))};
    request->keep_organelles = json_is_true(json_object_get(spec, "keep_organelles"));
    json_t *keep = json_object_get(spec, "keep");
    txs_row_filter *filters = own(plan, g_new(txs_row_filter, json_object_size(keep)));
    for (void *i = json_object_iter(keep); i != NULL; i = json_object_iter_next(keep, i)) {
        filters[request->num_keep++] =
            (txs_row_filter){json_object_iter_key(i), names_of(plan, json_object_iter_value(i))};
    }
    request->keep = filters;
}

static GHashTable *new_table(txs_import_plan *plan)
{
    GHashTable *table = txs_name_table_new();
    g_ptr_array_add(plan->tables, table);
    return table;
}

static GHashTable *sequences_of(txs_import_plan *plan, json_t *map)
{
    GHashTable *sequences = map != NULL ? new_table(plan) : NULL;
    for (void *i = json_object_iter(map); i != NULL; i = json_object_iter_next(map, i)) {
        g_hash_table_insert(sequences, (char *)json_object_iter_key(i),
                            (void *)names_of(plan, json_object_iter_value(i)));
    }
    return sequences;
}

static GHashTable *times_of(txs_import_plan *plan, json_t *map)
{
    GHashTable *times = new_table(plan);
    for (void *i = json_object_iter(map); i != NULL; i = json_object_iter_next(map, i)) {
        double time = json_number_value(json_object_iter_value(i));
        g_hash_table_insert(times, (char *)json_object_iter_key(i),
                            own(plan, g_memdup2(&time, sizeof time)));
    }
    return times;
}

static void read_times(txs_import_plan *plan, const json_t *spec)
{
    txs_import_request *request = &plan->request;
    request->time_map = times_of(plan, json_object_get(spec, "time_map"));
    request->period_starts = times_of(plan, json_object_get(spec, "period_starts"));
    const json_t *align = json_object_get(spec, "align");
    request->align = json_is_object(align);
    request->calendar = json_is_false(align);
    request->align_column = txs_json_get_text(align, "column");
    request->align_level = label_of(plan, align, "level");
}

static void read_interventions(txs_import_plan *plan, const json_t *spec)
{
    static const char *const firsts[] = {"", "baseline", "treated", NULL};
    txs_import_request *request = &plan->request;
    const json_t *list = json_object_get(spec, "interventions");
    request->num_interventions = json_array_size(list);
    txs_intervention_request *items =
        own(plan, g_new(txs_intervention_request, request->num_interventions));
    for (size_t i = 0; i < request->num_interventions; i++) {
        const json_t *item = json_array_get(list, i);
        items[i] = (txs_intervention_request){
            .name = txs_json_get_text(item, "name"),
            .column =
                json_is_string(item) ? json_string_value(item) : txs_json_get_text(item, "column"),
            .levels = names_of(plan, json_object_get(item, "level")),
            .references = names_of(plan, json_object_get(item, "reference")),
            .first_sample =
                (txs_first_sample)choice_of(item, "first_sample", firsts, TXS_FIRST_UNSTATED),
            .sequences = sequences_of(plan, json_object_get(item, "sequences")),
            .after = moment_of(item, "after"),
            .until = moment_of(item, "until")};
    }
    request->interventions = items;

    const json_t *schedule = json_object_get(spec, "schedule");
    request->num_courses = json_array_size(schedule);
    txs_course_request *courses = own(plan, g_new(txs_course_request, request->num_courses));
    for (size_t i = 0; i < request->num_courses; i++) {
        const json_t *item = json_array_get(schedule, i);
        courses[i] = (txs_course_request){
            txs_json_get_text(item, "name"), label_of(plan, item, "subject"),
            moment_of(item, "start"), moment_of(item, "end"), txs_json_get_number(item, "dose")};
    }
    request->courses = courses;
}

txs_import_plan *txs_import_plan_new(const json_t *spec, const txs_host *host, GError **error)
{
    g_autoptr(txs_import_plan) plan = g_new(txs_import_plan, 1);
    *plan = (txs_import_plan){txs_import_defaults(), g_ptr_array_new_with_free_func(g_free),
                              g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref)};
    plan->request.reading.memory_limit = host->memory_limit;
    read_settings(&plan->request, spec);
    read_columns(plan, spec);
    read_selection(plan, spec);
    read_times(plan, spec);
    read_interventions(plan, spec);
    return open_files(plan, spec, host, error) ? g_steal_pointer(&plan) : NULL;
}

void txs_import_plan_free(txs_import_plan *plan)
{
    for (txs_input_kind kind = 0; kind < TXS_NUM_INPUTS; kind++) {
        g_bytes_unref(plan->request.uploads[kind].bytes);
    }
    g_ptr_array_unref(plan->tables);
    g_ptr_array_unref(plan->owned);
    g_free(plan);
}
