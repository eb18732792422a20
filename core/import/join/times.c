/* The samples' times: numbers, dates, durations or mapped words. */
#include "core/import/join/clock.h"
#include "core/import/join/stages.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

enum {
    MAX_CELL_FAULTS = 20
};

/* Sets whether the times are dates, serial numbers of dates, or durations. */
static void find_kind(txs_join *join, const size_t *rows)
{
    const txs_column *column = join->time_column;
    size_t present = 0;
    size_t dates = 0;
    size_t serials = 0;
    size_t durations = 0;
    double longest = 0;
    for (size_t i = 0; i < join->picks->len; i++) {
        const char *cell = txs_cell(column, rows[i]);
        GHashTable *map = join->request->time_map;
        present += !txs_is_missing(cell);
        if (map == NULL || !g_hash_table_contains(map, cell)) {
            dates += txs_is_date(cell);
            serials += txs_is_date_serial(txs_cell_number(column, rows[i]));
            durations += isnan(txs_parse_duration(cell)) == 0;
            longest = fmax(longest, txs_parse_duration(cell));
        }
    }
    txs_clock *clock = &join->clock;
    const char *stated = join->request->time_unit;
    const char *unit = txs_time_unit_in(column->name);
    if (stated != NULL && !txs_names_occasion(column->name)) {
        unit = txs_time_unit_in(stated) != NULL ? txs_time_unit_in(stated) : stated;
    }
    clock->serials = serials > 0 && column->unit == NULL && serials + dates == present &&
                     (unit == NULL || strcmp(unit, "day") == 0);
    clock->dates = clock->serials || 2 * dates > present;
    clock->durations = !clock->dates && 2 * durations > present;
    if (clock->serials) {
        txs_note_file(join->notices, column->sheet->name, "dates_from_serials",
                      "The column %s holds a spreadsheet's serial numbers for dates, "
                      "such as 45000 for 2023-03-15. They were read as dates.",
                      column->name);
    }
    g_autoptr(GPtrArray) others = txs_sheet_select(join->samples, txs_names_occasion);
    g_ptr_array_remove(others, (txs_column *)column);
    if (clock->durations && longest < TXS_SECONDS_PER_DAY && others->len > 0 &&
        join->request->time_column == NULL) {
        g_ptr_array_add(others, (txs_column *)column); /* They may be times of day. */
        txs_sheet_ask(join->samples, others, "columns.time", "time since the study began",
                      join->error);
    }
}

/* `rows` (size_t) are those whose times could not be read. */
static void ask_for_map(txs_join *join, const GArray *rows)
{
    const txs_column *column = join->time_column;
    const size_t *unread = (const size_t *)(void *)rows->data;
    g_autoptr(GPtrArray) words = txs_column_levels(column, unread, rows->len);
    size_t first = SIZE_MAX;
    for (guint i = 0; i < rows->len; i++) {
        first = MIN(first, unread[i]);
    }
    const char *cell = txs_cell(column, first);
    if (txs_is_ambiguous_number(cell) || !isnan(txs_parse_number(cell, TXS_MARK_UNKNOWN))) {
        txs_add_number_fault(join->error, txs_cell_place(column, first), cell, "a time");
        return;
    }
    g_autofree char *examples = txs_name_examples(words);
    txs_cell_fault(join->error, column, first, "time_map", "time_words",
                   "some times are neither numbers nor dates: %s. Give the number that each stands "
                   "for, or choose another column for the time.",
                   examples);
    txs_offer_names(*join->error, words);
}

static void set_unit(txs_join *join)
{
    txs_clock *clock = &join->clock;
    const txs_column *column = join->time_column;
    const char *stated = join->request->time_unit;
    const char *meant = stated != NULL ? txs_time_unit_in(stated) : NULL;
    const char *named = txs_time_unit_in(column->name);
    clock->unit = 1;
    if (!clock->dates && !clock->durations && column->unit == NULL) {
        GHashTable *map = join->request->time_map;
        bool mapped = map != NULL && g_hash_table_size(map) > 0;
        clock->unit_name = named != NULL && (meant == NULL || !mapped) ? named : meant;
        join->study->time_unit = g_strdup(stated != NULL ? stated : named);
        return;
    }
    bool readable = column->unit != NULL && strcmp(column->unit, "second") != 0;
    clock->unit_name = stated != NULL  ? meant
                       : clock->dates  ? "day"
                       : named != NULL ? named
                       : readable      ? column->unit
                                       : "hour";
    if (clock->unit_name == NULL) {
        txs_add_fault(
            join->error, TXS_FIELD("time_unit"), "invalid_value",
            "Dates and durations can be counted in minutes, hours, days, weeks, months or years.");
        txs_offer_units(*join->error);
        clock->unit_name = "day";
    }
    clock->unit = clock->dates ? txs_unit_seconds(clock->unit_name) : 1;
    join->study->time_unit = g_strdup(clock->unit_name);
}

/* NaN if it is missing or cannot be read; a date then has its fault. */
static double read_time(txs_join *join, const txs_time_cells *cells, const txs_pick *pick)
{
    txs_clock *clock = &join->clock;
    if (txs_is_missing(txs_cell(cells->column, pick->row))) {
        return NAN;
    }
    double time = clock->dates ? txs_join_cell_date(join, cells, pick->row)
                               : txs_join_cell_number(join, cells, pick->row);
    if (clock->dates && !isnan(time) && (pick->absence == TXS_PRESENT || pick->subject != NULL)) {
        clock->has_hours |= fmod(time, TXS_SECONDS_PER_DAY) > 0;
        clock->first_date = fmin(clock->first_date, time);
    }
    return time;
}

/* An absent sample's time may be a remark such as "not done". But a word that the map lacks may be
 * the visit from which the others count. */
static void read_absent_times(txs_join *join, const txs_time_cells *cells, GArray *unread)
{
    const txs_import_request *request = join->request;
    bool needed =
        request->align && (request->align_column == NULL || request->align_level != NULL) &&
        !join->clock.dates && request->time_map != NULL && g_hash_table_size(request->time_map) > 0;
    GError **error = join->error;
    bool asked_order = join->clock.asked_order;
    g_autoptr(GError) ignored = NULL;
    join->error = &ignored;
    for (guint i = 0; i < join->absent->len; i++) {
        txs_pick *pick = &g_array_index(join->absent, txs_pick, i);
        pick->time = read_time(join, cells, pick);
        g_array_append_vals(unread, &pick->row,
                            needed && isnan(pick->time) && pick->subject != NULL &&
                                !txs_is_missing(txs_cell(cells->column, pick->row)));
    }
    join->error = error;
    join->clock.asked_order = asked_order;
}

/* A map that renumbers visits must not meet real times: of those, it would change only some. */
static void check_map(txs_join *join)
{
    const txs_column *column = join->time_column;
    GHashTable *map = join->request->time_map;
    if (map == NULL) {
        return;
    }
    g_autoptr(GPtrArray) levels = txs_column_levels(column, NULL, 0);
    g_autoptr(GPtrArray) mapped = g_ptr_array_new();
    g_autoptr(GPtrArray) unmapped = g_ptr_array_new();
    for (guint k = 0; k < levels->len; k++) {
        if (!isnan(txs_parse_number(levels->pdata[k], column->mark))) {
            g_ptr_array_add(g_hash_table_contains(map, levels->pdata[k]) ? mapped : unmapped,
                            levels->pdata[k]);
        }
    }
    size_t numbers = 0;
    g_autofree const char **keys = (const char **)g_hash_table_get_keys_as_array(map, NULL);
    for (const char **key = keys; *key != NULL; key++) {
        numbers += isnan(txs_parse_number(*key, column->mark)) == 0;
    }
    if (mapped->len > 0 && mapped->len < numbers && unmapped->len > 0) {
        g_autofree char *changed = txs_name_examples(mapped);
        g_autofree char *kept = txs_name_examples(unmapped);
        txs_add_fault(join->error, (txs_place){"time_map", column->sheet->name, 0, column->name},
                      "map_of_another_sheet",
                      "The times given for visits seem to be meant for another sheet. In the "
                      "column %s they would change %s, but not %s.",
                      column->name, changed, kept);
        txs_recommend(txs_last_fault(*join->error), "time_map", g_variant_new("a{sv}", NULL));
    }
}

void txs_join_read_times(txs_join *join)
{
    const txs_column *column = join->time_column;
    if (column == NULL || join->picks->len == 0) {
        return;
    }
    g_autofree size_t *rows = txs_join_sample_rows(join, column);
    txs_clock *clock = &join->clock;
    clock->first_date = INFINITY;
    find_kind(join, rows);
    set_unit(join);
    check_map(join);
    txs_time_cells cells = txs_join_open_times(join, column);
    g_autoptr(GArray) unread = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < join->picks->len && !(clock->dates && unread->len == MAX_CELL_FAULTS);
         i++) {
        txs_pick *pick = txs_join_pick(join, i);
        double time = read_time(join, &cells, pick);
        g_array_append_vals(unread, &pick->row,
                            isnan(time) && !txs_is_missing(txs_cell(column, pick->row)));
        pick->time = isnan(time) ? 0 : time;
    }
    read_absent_times(join, &cells, unread);
    if (unread->len > 0 && !clock->dates) {
        ask_for_map(join, unread);
    }
    clock->known = unread->len == 0 && !column->zoneless;
    if (clock->durations) {
        txs_note_file(
            join->notices, column->sheet->name, "durations_read",
            "The column %s was read as hours and minutes that have passed, and counted in %ss.",
            column->name, join->study->time_unit != NULL ? join->study->time_unit : "hour");
    }
}
