/* The study's time axis: numbers, dates or mapped words, counted from each subject's event. */
#include "core/import/join/join.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

enum {
    MAX_CELL_FAULTS = 20,
    FIRST_SERIAL_DAY = 30000, /* 1982 */
    LAST_SERIAL_DAY = 70000,
};

static GPtrArray *time_candidates(const txs_join *join, bool (*usual)(const char *name))
{
    const txs_import_request *request = join->request;
    GPtrArray *columns = txs_sheet_select(join->samples, usual);
    for (size_t i = 0; i < request->num_interventions; i++) {
        if (request->interventions[i].column != NULL) {
            g_ptr_array_remove(columns, (txs_column *)txs_sheet_find(
                                            join->samples, request->interventions[i].column));
        }
    }
    if (request->align_column != NULL) {
        g_ptr_array_remove(columns,
                           (txs_column *)txs_sheet_find(join->samples, request->align_column));
    }
    return columns;
}

const txs_column *txs_join_find_time(txs_join *join)
{
    const char *stated = join->request->time_column;
    if (stated != NULL) {
        return txs_join_use(join,
                            txs_sheet_require(join->samples, stated, "columns.time", join->error));
    }
    g_autoptr(GPtrArray) elapsed = time_candidates(join, txs_names_time);
    g_autoptr(GPtrArray) occasions = time_candidates(join, txs_names_occasion);
    return txs_join_choose(join, join->samples, elapsed->len > 0 ? elapsed : occasions, "time",
                           "columns.time");
}

txs_date_order txs_join_date_order(const txs_join *join, const txs_column *column)
{
    if (join->request->date_order != TXS_DATE_ORDER_UNKNOWN) {
        return join->request->date_order;
    }
    size_t day_first = 0;
    size_t month_first = 0;
    for (size_t row = 0; row < column->cells->len; row++) {
        txs_date date = txs_parse_date(txs_cell(column, row));
        day_first += isnan(date.month_day) && !isnan(date.day_month);
        month_first += isnan(date.day_month) && !isnan(date.month_day);
    }
    if (day_first + month_first == 0) {
        return TXS_DATE_ORDER_UNKNOWN;
    }
    return day_first >= month_first ? TXS_DATE_DAY_MONTH : TXS_DATE_MONTH_DAY;
}

static char *describe_place(txs_place place)
{
    return place.file != NULL ? g_strdup_printf("%s, row %zu, column %s", place.file, place.row,
                                                txs_excerpt_of(place.column).text)
                              : g_strdup(place.field);
}

/* No study lasts so long, so a spreadsheet lost this date's format. */
static bool is_serial(double number)
{
    return number > FIRST_SERIAL_DAY && number < LAST_SERIAL_DAY;
}

static double serial_seconds(double serial)
{
    return round((TXS_SERIAL_EPOCH + serial) * TXS_SECONDS_PER_DAY);
}

/* NaN, with a fault. */
static double read_date(txs_join *join, const char *text, txs_date_order order, txs_place place)
{
    double seconds = txs_date_seconds(txs_parse_date(text), order);
    if (!isnan(seconds)) {
        return seconds;
    }
    double number = txs_parse_number(text, TXS_MARK_UNKNOWN);
    if (join->clock.serials && is_serial(number)) {
        return serial_seconds(number);
    }
    g_autofree char *where = describe_place(place);
    if (!txs_is_date(text)) {
        txs_add_fault(join->error, place, "not_a_date",
                      "%s: \"%s\" is not a date like the others. Write it as 2024-03-09.", where,
                      txs_excerpt_of(text).text);
    } else if (order != TXS_DATE_ORDER_UNKNOWN) {
        txs_add_fault(join->error, place, "not_a_date",
                      "%s: %s is no date when read as %s, the order of the others. Write it as "
                      "2024-03-09.",
                      where, text, order == TXS_DATE_DAY_MONTH ? "day/month" : "month/day");
    } else if (!join->clock.asked_order) {
        join->clock.asked_order = true;
        place.field = "date_order";
        txs_add_fault(join->error, place, "ambiguous_date",
                      "%s: %s reads both as day/month and as month/day. Set date_order.", where,
                      text);
        txs_error_offer(*join->error, (const char *const[]){"day_month", "month_day", NULL});
    }
    return NAN;
}

/* A number, a mapped word or, where the times are such, a duration; NaN if it is neither. */
static double read_number(const txs_join *join, const char *text, txs_mark mark)
{
    GHashTable *map = join->request->time_map;
    const double *mapped = map != NULL ? g_hash_table_lookup(map, text) : NULL;
    if (mapped == NULL && join->clock.durations && !isnan(txs_parse_duration(text))) {
        return txs_parse_duration(text) / join->clock.seconds;
    }
    return mapped != NULL ? *mapped : txs_parse_number(text, mark);
}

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
            serials += is_serial(txs_cell_number(column, rows[i]));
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
    clock->serials =
        serials > 0 && serials + dates == present && (unit == NULL || strcmp(unit, "day") == 0);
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

static void ask_for_map(txs_join *join, const size_t *rows)
{
    const txs_column *column = join->time_column;
    g_autoptr(GPtrArray) levels = txs_column_levels(column, rows, join->picks->len);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (guint i = 0; i < levels->len; i++) {
        if (isnan(read_number(join, levels->pdata[i], column->mark))) {
            g_ptr_array_add(words, levels->pdata[i]);
        }
    }
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < join->picks->len; i++) {
        const char *cell = txs_cell(column, rows[i]);
        if (!txs_is_missing(cell) && isnan(read_number(join, cell, column->mark))) {
            first = MIN(first, rows[i]);
        }
    }
    const char *cell = txs_cell(column, first);
    if (txs_is_ambiguous_number(cell) || !isnan(txs_parse_number(cell, TXS_MARK_UNKNOWN))) {
        txs_add_number_fault(join->error, txs_cell_place(column, first), cell, "a time");
        return;
    }
    g_autofree char *examples = txs_name_examples(words);
    txs_cell_fault(join->error, column, first, "time_map", "time_words",
                   "some times are neither numbers nor dates: %s. Give the number that each stands "
                   "for in time_map, or set columns.time to another column.",
                   examples);
    txs_offer_names(*join->error, words);
}

static void set_unit(txs_join *join)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"minute", 60},   {"hour", 3600},     {"day", 86400},
                 {"week", 604800}, {"month", 2629800}, {"year", 31557600}};
    const char *stated = join->request->time_unit;
    join->clock.unit = join->clock.seconds = 1;
    const char *named = txs_time_unit_in(join->time_column->name);
    if (!join->clock.dates && !join->clock.durations) {
        join->study->time_unit = g_strdup(stated != NULL ? stated : named);
        return;
    }
    const char *name = stated != NULL      ? txs_time_unit_in(stated)
                       : join->clock.dates ? "day"
                       : named != NULL     ? named
                                           : "hour";
    const char *choices[G_N_ELEMENTS(units) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        choices[i] = units[i].name;
        if (g_strcmp0(name, units[i].name) == 0) {
            join->clock.seconds = units[i].seconds;
            join->clock.unit = join->clock.dates ? units[i].seconds : 1;
            join->study->time_unit = g_strdup(name);
        }
    }
    if (name == NULL) {
        txs_add_fault(
            join->error, TXS_FIELD("time_unit"), "invalid_value",
            "Dates and durations can be counted in minutes, hours, days, weeks, months or years.");
        txs_error_offer(*join->error, choices);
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
    find_kind(join, rows);
    set_unit(join);
    txs_date_order order =
        clock->dates ? txs_join_date_order(join, column) : TXS_DATE_ORDER_UNKNOWN;
    size_t failures = 0;
    for (size_t i = 0; i < join->picks->len && failures < MAX_CELL_FAULTS; i++) {
        const char *cell = txs_cell(column, rows[i]);
        if (txs_is_missing(cell)) {
            continue;
        }
        double time = clock->dates ? read_date(join, cell, order, txs_cell_place(column, rows[i]))
                                   : read_number(join, cell, column->mark);
        failures += isnan(time) != 0;
        txs_join_pick(join, i)->time = isnan(time) ? 0 : time;
        clock->has_hours |= clock->dates && fmod(time, TXS_SECONDS_PER_DAY) > 0;
    }
    if (failures > 0 && !clock->dates) {
        ask_for_map(join, rows);
    }
    clock->known = failures == 0;
    if (clock->durations) {
        txs_note_file(
            join->notices, column->sheet->name, "durations_read",
            "The column %s was read as hours and minutes that have passed, and counted in %ss.",
            column->name, join->study->time_unit != NULL ? join->study->time_unit : "hour");
    }
}

static txs_instant read_instant(txs_join *join, const char *text, txs_mark mark,
                                txs_date_order order, bool personal, txs_place place)
{
    const txs_clock *clock = &join->clock;
    double number = read_number(join, text, mark);
    if (clock->dates && (txs_is_date(text) || isnan(number))) {
        double seconds = read_date(join, text, order, place);
        /* A sample from the day of the first dose is a baseline, whatever its hour. */
        bool whole_day = clock->has_hours && strchr(text, ':') == NULL;
        return (txs_instant){seconds + (whole_day ? TXS_SECONDS_PER_DAY - 1 : 0), false};
    }
    if (clock->dates && is_serial(number) && clock->unit >= TXS_SECONDS_PER_DAY) {
        return (txs_instant){read_date(join, text, order, place), false};
    }
    if (isnan(number) && clock->known) {
        g_autofree char *where = describe_place(place);
        txs_add_fault(join->error, place, "not_a_time",
                      "%s: \"%s\" is not a time. The samples' times are numbers, so give a number, "
                      "or a word of time_map.",
                      where, txs_excerpt_of(text).text);
    }
    return (txs_instant){number, !personal || clock->dates};
}

txs_instant txs_join_moment(txs_join *join, txs_moment moment, bool personal, const char *field)
{
    if (moment.text == NULL && join->clock.serials && is_serial(moment.number)) {
        return (txs_instant){serial_seconds(moment.number), false};
    }
    if (moment.text == NULL) {
        return (txs_instant){moment.number, !personal || join->clock.dates};
    }
    return read_instant(join, moment.text, TXS_MARK_PLAIN, join->request->date_order, personal,
                        TXS_FIELD(field));
}

txs_instant txs_join_cell_moment(txs_join *join, const txs_column *column, size_t row,
                                 txs_date_order order, bool personal)
{
    return read_instant(join, txs_cell(column, row), column->mark, order, personal,
                        txs_cell_place(column, row));
}

double txs_join_time(const txs_join *join, txs_instant instant, size_t subject)
{
    double zero = join->clock.zeros[subject];
    if (instant.on_axis || (zero == 0 && !join->clock.dates)) {
        return instant.value;
    }
    /* 0.3 - 0.1 must equal the 0.2 that a user types. */
    const double precision = 1e9;
    double time = (instant.value - zero) / join->clock.unit;
    return fabs(time) < 1e6 ? round(time * precision) / precision + 0.0 : time;
}

static void zero_at_samples(txs_join *join, const txs_column *column, const char *level)
{
    g_autofree size_t *rows = column != NULL ? txs_join_sample_rows(join, column) : NULL;
    for (size_t i = join->picks->len; i-- > 0;) {
        if (rows == NULL || txs_cell_is(column, rows[i], level)) {
            join->clock.zeros[join->study->sample_subjects[i]] = txs_join_pick(join, i)->time;
        }
    }
}

static bool zero_at_events(txs_join *join, const txs_column *column)
{
    g_autofree size_t *rows = txs_join_subject_rows(
        join, column, "align.column",
        "A subject has one event; to align to a label's first sample, set align.level.");
    txs_date_order order = txs_join_date_order(join, column);
    for (size_t s = 0; rows != NULL && s < join->study->num_subjects; s++) {
        if (rows[s] == TXS_NO_MATCH) {
            continue;
        }
        double event =
            join->clock.dates
                ? read_date(join, txs_cell(column, rows[s]), order, txs_cell_place(column, rows[s]))
                : txs_join_cell_moment(join, column, rows[s], order, true).value;
        if (isnan(event)) {
            return false;
        }
        join->clock.zeros[s] = event;
    }
    return rows != NULL;
}

static bool find_events(txs_join *join)
{
    const txs_import_request *request = join->request;
    if (request->align_column == NULL) {
        zero_at_samples(join, NULL, NULL);
        return request->align_level == NULL ||
               txs_add_fault(join->error, TXS_FIELD("align.column"), "missing_field",
                             "align.level needs align.column.");
    }
    const txs_column *column = txs_join_column(join, request->align_column, "align.column");
    if (column == NULL) {
        return false;
    }
    if (request->align_level == NULL) {
        return zero_at_events(join, column);
    }
    g_autofree size_t *rows = txs_join_sample_rows(join, column);
    zero_at_samples(join, column, request->align_level);
    return txs_join_check_level(join, column, rows, join->picks->len, request->align_level,
                                "align.level");
}

static bool align_to_events(txs_join *join)
{
    const txs_study *study = join->study;
    for (size_t s = 0; s < study->num_subjects; s++) {
        join->clock.zeros[s] = NAN;
    }
    if (!find_events(join)) {
        return false;
    }
    g_autoptr(GPtrArray) eventless = g_ptr_array_new();
    for (size_t s = 0; s < study->num_subjects; s++) {
        if (isnan(join->clock.zeros[s])) {
            g_ptr_array_add(eventless, study->subjects[s]);
        }
    }
    if (eventless->len > 0) {
        g_autofree char *examples = txs_name_examples(eventless);
        return txs_add_fault(join->error, TXS_FIELD("align.column"), "no_event",
                             "Some subjects have no event in the column %s: %s. Give each a time "
                             "to count from, or list it in exclude.subjects.",
                             join->request->align_column, examples);
    }
    txs_note(join->notices, "times_aligned",
             "Times count from each subject's own event. So do the times of interventions, "
             "but for those recorded per subject, which were shifted with its samples.");
    return true;
}

static void count_from_first_day(txs_join *join)
{
    double first = INFINITY;
    for (size_t i = 0; i < join->picks->len; i++) {
        first = fmin(first, txs_join_pick(join, i)->time);
    }
    for (size_t s = 0; s < join->study->num_subjects; s++) {
        join->clock.zeros[s] = first;
    }
    g_autofree char *day = txs_format_day(first);
    txs_note_file(join->notices, join->samples->name, "dates_counted",
                  "Dates were counted in %ss from the first sample, on %s. If subjects "
                  "began on different dates, set align.",
                  join->study->time_unit != NULL ? join->study->time_unit : "day", day);
}

void txs_join_align_times(txs_join *join)
{
    txs_study *study = join->study;
    join->clock.zeros = g_new0(double, study->num_subjects);
    if (join->clock.known && join->request->align) {
        join->clock.known = align_to_events(join);
    } else if (join->clock.known && join->clock.dates) {
        count_from_first_day(join);
    }
    for (size_t i = 0; join->clock.known && i < study->num_samples; i++) {
        txs_instant time = {txs_join_pick(join, i)->time, false};
        study->sample_times[i] = txs_join_time(join, time, study->sample_subjects[i]);
        if (!isfinite(study->sample_times[i])) {
            join->clock.known =
                txs_cell_fault(join->error, join->time_column, txs_join_pick(join, i)->row, NULL,
                               "out_of_range", "the time is too far from the subject's event.");
        }
    }
}
