#include "core/import/join/clock.h"

#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

enum {
    FIRST_SERIAL_DAY = 30000, /* 1982 */
    LAST_SERIAL_DAY = 70000,
};

static const char *const units[] = {"second", "minute", "hour", "day",
                                    "week",   "month",  "year", NULL};

double txs_unit_seconds(const char *unit)
{
    static const double seconds[] = {1, 60, 3600, 86400, 604800, 2629800, 31557600};
    gssize index = unit != NULL ? txs_find_name(units, unit) : -1;
    return index >= 0 ? seconds[index] : 0;
}

void txs_offer_units(GError *error)
{
    txs_error_offer(error, units + 1);
}

bool txs_is_date_serial(double number)
{
    return number > FIRST_SERIAL_DAY && number < LAST_SERIAL_DAY;
}

static double serial_seconds(double serial)
{
    return round((TXS_SERIAL_EPOCH + serial) * TXS_SECONDS_PER_DAY);
}

/* 0.3 - 0.1 must equal the 0.2 that a user types. */
static double tidy(double time)
{
    const double precision = 1e9;
    return fabs(time) < 1e6 ? round(time * precision) / precision + 0.0 : time;
}

static txs_date_order find_order(const txs_join *join, const txs_column *column)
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

static bool holds_midnights(const txs_column *column, const char *zone_name)
{
    g_autoptr(GTimeZone) zone = txs_find_time_zone(zone_name);
    for (size_t row = 0; zone != NULL && row < column->cells->len; row++) {
        double instant =
            txs_parse_date(txs_cell(column, row)).day_month - TXS_UNIX_EPOCH * TXS_SECONDS_PER_DAY;
        if (fabs(fmod(instant + txs_zone_offset(zone, instant), TXS_SECONDS_PER_DAY)) > 0) {
            return false;
        }
    }
    return zone != NULL;
}

/* Offers the zones in which the times are plain dates or, if there are none, some usual ones. */
static void ask_for_zone(txs_join *join, const txs_column *column)
{
    static const char *const zones[] = {
        "America/Los_Angeles", "America/Denver",   "America/Chicago",    "America/New_York",
        "America/Sao_Paulo",   "Europe/London",    "Europe/Berlin",      "Europe/Helsinki",
        "Africa/Johannesburg", "Europe/Moscow",    "Asia/Kolkata",       "Asia/Shanghai",
        "Asia/Tokyo",          "Australia/Sydney", "Australia/Brisbane", "Pacific/Auckland"};
    g_autoptr(GPtrArray) offered = g_ptr_array_new();
    for (int any = 0; any <= 1 && offered->len == 0; any++) {
        for (size_t k = 0; k < G_N_ELEMENTS(zones); k++) {
            if (any || holds_midnights(column, zones[k])) {
                g_ptr_array_add(offered, (char *)zones[k]);
            }
        }
    }
    g_ptr_array_add(offered, "UTC");
    txs_add_fault(
        join->error, (txs_place){"time_zone", column->sheet->name, 0, column->name},
        "missing_time_zone",
        "R saved the column %s of %s without a time zone that is known here, so its dates "
        "could be a day off. In which zone was the file made?",
        column->name, column->sheet->name);
    txs_offer_names(*join->error, offered);
}

static bool holds_plain_numbers(const txs_join *join, const txs_column *column)
{
    for (size_t row = 0; row < column->cells->len; row++) {
        double number = txs_cell_number(column, row);
        if (fabs(number) > 0 && !(join->clock.dates && txs_is_date_serial(number)) &&
            !txs_is_date(txs_cell(column, row))) {
            return true;
        }
    }
    return false;
}

static double find_factor(txs_join *join, const txs_column *column)
{
    txs_clock *clock = &join->clock;
    const char *unit = column->unit != NULL ? column->unit : txs_time_unit_in(column->name);
    if (unit == NULL || g_strcmp0(unit, clock->unit_name) == 0 ||
        (column == join->time_column && column->unit == NULL) ||
        !holds_plain_numbers(join, column)) {
        return 1;
    }
    if (clock->unit_name != NULL) {
        txs_note_file(join->notices, column->sheet->name, "unit_converted",
                      "The column %s is in %ss, and was converted to the study's %ss.",
                      column->name, unit, clock->unit_name);
        return txs_unit_seconds(unit) / txs_unit_seconds(clock->unit_name);
    }
    if (column->sheet != join->samples && clock->known && !clock->asked_unit) {
        clock->asked_unit = true;
        txs_add_fault(join->error, (txs_place){"time_unit", column->sheet->name, 0, column->name},
                      "unknown_unit",
                      "The column %s of %s is in %ss, but the samples' column %s does not tell its "
                      "unit. What does that one count?",
                      column->name, column->sheet->name, unit, join->time_column->name);
        txs_offer_units(*join->error);
    }
    return 1;
}

txs_time_cells txs_join_open_times(txs_join *join, const txs_column *column)
{
    if (column->zoneless && !join->clock.asked_zone) {
        join->clock.asked_zone = true;
        ask_for_zone(join, column);
    }
    return (txs_time_cells){column, find_order(join, column), find_factor(join, column)};
}

static char *describe_place(txs_place place)
{
    return place.file != NULL ? g_strdup_printf("%s, row %zu, column %s", place.file, place.row,
                                                txs_excerpt_of(place.column).text)
                              : g_strdup(place.field);
}

/* NaN, with a fault. */
static double read_date(txs_join *join, const char *text, txs_date_order order, txs_place place)
{
    double seconds = txs_date_seconds(txs_parse_date(text), order);
    if (!isnan(seconds)) {
        return seconds;
    }
    double number = txs_parse_number(text, TXS_MARK_UNKNOWN);
    if (join->clock.serials && txs_is_date_serial(number)) {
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
                      "%s: %s reads both as day/month and as month/day. Which is it?", where, text);
        txs_error_offer(*join->error, (const char *const[]){"day_month", "month_day", NULL});
    }
    return NAN;
}

double txs_join_cell_date(txs_join *join, const txs_time_cells *cells, size_t row)
{
    return read_date(join, txs_cell(cells->column, row), cells->order,
                     txs_cell_place(cells->column, row));
}

static double read_number(const txs_join *join, const char *text, txs_mark mark, double factor)
{
    GHashTable *map = join->request->time_map;
    const double *mapped = map != NULL ? g_hash_table_lookup(map, text) : NULL;
    double number = txs_parse_number(text, mark);
    /* A map of visits 1 to 5 says nothing of a day 3 in another unit. */
    if (mapped != NULL && (factor == 1 || isnan(number))) {
        return *mapped;
    }
    if (join->clock.durations && !isnan(txs_parse_duration(text))) {
        return txs_parse_duration(text) / txs_unit_seconds(join->clock.unit_name);
    }
    return factor == 1 ? number : tidy(number * factor);
}

double txs_join_cell_number(const txs_join *join, const txs_time_cells *cells, size_t row)
{
    return read_number(join, txs_cell(cells->column, row), cells->column->mark, cells->factor);
}

/* Where subjects began on different dates, "0" is each one's first day to most people. */
static txs_instant number_instant(txs_join *join, double number, bool personal)
{
    txs_clock *clock = &join->clock;
    if (clock->staggered && !isnan(number)) {
        clock->staggered = false;
        txs_add_fault(
            join->error, (txs_place){"align", join->samples->name, 0, join->time_column->name},
            "starts_differ",
            "The subjects were first sampled at different times, and a time such as %g is "
            "given as a number. Does it count from each subject's first sample, or from "
            "the first sample of the whole study? In the second case, later subjects may "
            "have no baseline.",
            number);
        txs_recommend(txs_last_fault(*join->error), "align", g_variant_new("a{sv}", NULL));
        txs_recommend(txs_last_fault(*join->error), "align", g_variant_new_boolean(FALSE));
    }
    return (txs_instant){number, !personal || clock->dates};
}

static txs_instant read_instant(txs_join *join, const char *text, txs_mark mark,
                                const txs_time_cells *cells, bool personal, txs_place place)
{
    const txs_clock *clock = &join->clock;
    double number = read_number(join, text, mark, cells->factor);
    if (clock->dates && (txs_is_date(text) || isnan(number))) {
        double seconds = read_date(join, text, cells->order, place);
        /* A sample from the day of the first dose is a baseline, whatever its hour. */
        bool whole_day = clock->has_hours && strchr(text, ':') == NULL;
        return (txs_instant){seconds + (whole_day ? TXS_SECONDS_PER_DAY - 1 : 0), false};
    }
    if (clock->dates && txs_is_date_serial(number) && clock->unit >= TXS_SECONDS_PER_DAY) {
        return (txs_instant){read_date(join, text, cells->order, place), false};
    }
    if (isnan(number) && clock->known) {
        g_autofree char *where = describe_place(place);
        txs_add_fault(join->error, place, "not_a_time",
                      "%s: \"%s\" is not a time. The samples' times are numbers, so give a number, "
                      "or one of the words that were given a time.",
                      where, txs_excerpt_of(text).text);
    }
    return number_instant(join, number, personal);
}

txs_instant txs_join_moment(txs_join *join, txs_moment moment, bool personal, const char *field)
{
    if (moment.text == NULL && join->clock.serials && txs_is_date_serial(moment.number)) {
        return (txs_instant){serial_seconds(moment.number), false};
    }
    if (moment.text == NULL) {
        return number_instant(join, moment.number, personal);
    }
    txs_time_cells typed = {.order = join->request->date_order, .factor = 1};
    return read_instant(join, moment.text, TXS_MARK_PLAIN, &typed, personal, TXS_FIELD(field));
}

txs_instant txs_join_cell_moment(txs_join *join, const txs_time_cells *cells, size_t row,
                                 bool personal)
{
    const txs_column *column = cells->column;
    return read_instant(join, txs_cell(column, row), column->mark, cells, personal,
                        txs_cell_place(column, row));
}

double txs_join_time(const txs_join *join, txs_instant instant, size_t subject)
{
    double zero = join->clock.zeros[subject];
    if (instant.on_axis || (zero == 0 && !join->clock.dates)) {
        return instant.value;
    }
    return tidy((instant.value - zero) / join->clock.unit);
}
