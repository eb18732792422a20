#include "core/import/r/table.h"

#include "core/import/text/dates.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>
#include <time.h>

enum {
    MOST_DAYS = 80000, /* from 1970 */
    MAX_LABELS = 1000,
    ROWS_BETWEEN_CHECKS = 256,
};

typedef enum {
    PLAIN,
    FACTOR,
    LABELLED,
    DATE,
    INSTANT,
    CALENDAR, /* POSIXlt: a list of the clock's fields */
    UNREAD,
} vector_kind;

typedef struct {
    const txs_r_value *values;
    size_t offset; /* of a matrix's column */
    vector_kind kind;
    const txs_r_value *levels; /* of a factor; or the labelled values, with their names */
    const txs_r_value *codes_for_missing;
    const txs_r_value *range_for_missing;
    GTimeZone *zone;
    txs_column_traits traits;
} vector;

static void vector_clear(void *data)
{
    g_clear_pointer(&((vector *)data)->zone, g_time_zone_unref);
}

const char *txs_r_text(const txs_r_value *values, size_t index, GString *scratch)
{
    if (values->type == TXS_R_TEXT) {
        return index < values->length && values->texts[index] != NULL ? values->texts[index] : "";
    }
    double number = txs_r_number(values, index);
    if (isnan(number) || values->type == TXS_R_LOGICAL) {
        return isnan(number) ? "" : number != 0 ? "TRUE" : "FALSE";
    }
    if (number == 0) {
        return "0";
    }
    if (values->type == TXS_R_INTEGER64) {
        g_string_printf(scratch, "%" G_GINT64_FORMAT, txs_r_integer64(values, index));
        return scratch->str;
    }
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    /* Fractions lose the round-off of R's sums, as when R prints them. A whole number may be an id.
     */
    const char *format = number == floor(number) ? "%.17g" : "%.15g";
    return g_string_assign(scratch, g_ascii_formatd(text, sizeof text, format, number))->str;
}

static const char *first_text(const txs_r_value *values)
{
    return values->type == TXS_R_TEXT ? txs_r_text(values, 0, NULL) : "";
}

/* The label that a package such as haven gives this value, or NULL. */
static const char *find_label(const vector *column, double number)
{
    const txs_r_value *names = txs_r_attribute(column->levels, "names");
    for (size_t k = 0; names->type == TXS_R_TEXT && k < MIN(names->length, MAX_LABELS); k++) {
        if (txs_r_number(column->levels, k) == number) {
            return names->texts[k];
        }
    }
    return NULL;
}

/* NaN also for SPSS's own codes, such as 99. */
static double number_at(const vector *column, size_t row)
{
    double number = txs_r_number(column->values, column->offset + row);
    if (column->codes_for_missing == NULL) {
        return number;
    }
    bool missing = number >= txs_r_number(column->range_for_missing, 0) &&
                   number <= txs_r_number(column->range_for_missing, 1);
    for (size_t k = 0; k < MIN(column->codes_for_missing->length, MAX_LABELS); k++) {
        missing |= txs_r_number(column->codes_for_missing, k) == number;
    }
    return missing ? NAN : number;
}

static void read_labels(vector *column)
{
    column->levels = txs_r_attribute(column->values, "labels");
    column->codes_for_missing = txs_r_attribute(column->values, "na_values");
    column->range_for_missing = txs_r_attribute(column->values, "na_range");
    bool all = column->values->numbers != NULL;
    for (size_t row = 0; all && row < column->values->length; row++) {
        all = isnan(number_at(column, row)) || find_label(column, number_at(column, row)) != NULL;
    }
    column->kind = all ? LABELLED : PLAIN;
}

/* R shows an instant without a zone in that of whoever looks at it, so the file does not tell its
 * date. Midnights in UTC are the exception: they were dates. */
static void read_zone(vector *column, const char *stated)
{
    column->kind = INSTANT;
    column->zone = txs_find_time_zone(first_text(txs_r_attribute(column->values, "tzone")));
    column->zone =
        column->zone == NULL && stated != NULL ? txs_find_time_zone(stated) : column->zone;
    for (size_t row = 0; column->zone == NULL && row < column->values->length; row++) {
        if (fabs(fmod(number_at(column, row), TXS_SECONDS_PER_DAY)) > 0) {
            column->traits.zoneless = true;
            return;
        }
    }
}

static const char *unit_of(const txs_r_value *values)
{
    const txs_r_value *units = txs_r_attribute(values, "units");
    if (txs_r_inherits(values, "Duration") || txs_r_inherits(values, "ITime")) {
        return "second";
    }
    const char *name = txs_r_inherits(values, "difftime") ? first_text(units)
                       : txs_r_item(units, "denominator")->length == 0
                           ? first_text(txs_r_item(units, "numerator"))
                           : "";
    return txs_is_one_of(name, "s secs") ? "second" : txs_time_unit_in(name);
}

static vector vector_of(const txs_r_table *table, size_t index, const char *time_zone)
{
    if (!txs_r_is_frame(table)) {
        return (vector){.values = table->values, .offset = index * table->num_rows};
    }
    const txs_r_value *values = table->values->items[index];
    vector column = {.values = values, .levels = txs_r_attribute(values, "levels")};
    const char *class = first_text(txs_r_attribute(values, "class"));
    bool atomic = (values->type == TXS_R_TEXT || txs_r_is_numeric(values)) &&
                  values->length == table->num_rows;
    column.traits.unit = unit_of(values);
    if (txs_r_inherits(values, "POSIXlt")) {
        column.kind = CALENDAR;
    } else if (!atomic || values->type == TXS_R_TEXT) {
        column.kind = atomic ? PLAIN : UNREAD;
    } else if (column.levels->length > 0) {
        column.kind = FACTOR;
    } else if (txs_r_inherits(values, "Date")) {
        column.kind = DATE;
    } else if (txs_r_inherits(values, "POSIXct")) {
        read_zone(&column, time_zone);
    } else if (txs_r_inherits(values, "haven_labelled")) {
        read_labels(&column);
    } else if (*class != '\0' && column.traits.unit == NULL &&
               !txs_is_one_of(class, "AsIs numeric integer logical integer64 labelled units table "
                                     "matrix array avector factor pillar_num")) {
        column.kind = UNREAD;
    }
    column.traits.categorical = column.kind == FACTOR || column.kind == LABELLED;
    if (column.kind == UNREAD) {
        column.traits.unread = *class != '\0'               ? class
                               : values->type == TXS_R_LIST ? "list"
                                                            : "matrix";
    }
    return column;
}

/* `seconds` are since 1970, on the clock that is shown. */
static const char *moment_text(double seconds, GString *scratch)
{
    if (!(fabs(seconds) < MOST_DAYS * TXS_SECONDS_PER_DAY)) {
        return "";
    }
    g_autofree char *text = txs_format_moment(seconds + TXS_UNIX_EPOCH * TXS_SECONDS_PER_DAY);
    return g_string_assign(scratch, text)->str;
}

static const char *calendar_text(const txs_r_value *fields, size_t row, GString *scratch)
{
    static const char *const names[] = {"year", "mon", "mday", "hour", "min", "sec"};
    double parts[G_N_ELEMENTS(names)];
    for (size_t k = 0; k < G_N_ELEMENTS(names); k++) {
        const txs_r_value *field = txs_r_item(fields, names[k]);
        parts[k] = txs_r_number(field, row % MAX(field->length, 1)); /* R recycles short ones */
        if (!(fabs(parts[k]) < MOST_DAYS)) {
            return "";
        }
    }
    /* A field may run over, as after adding 40 to the day. */
    struct tm clock = {.tm_year = (int)parts[0],
                       .tm_mon = (int)parts[1],
                       .tm_mday = (int)parts[2],
                       .tm_hour = (int)parts[3],
                       .tm_min = (int)parts[4]};
    return moment_text((double)timegm(&clock) + parts[5], scratch);
}

static const char *cell_text(const vector *column, size_t row, GString *scratch)
{
    double number = number_at(column, row);
    switch (column->kind) {
    case FACTOR:
        return number >= 1 && number <= (double)column->levels->length
                   ? txs_r_text(column->levels, (size_t)number - 1, scratch)
                   : "";
    case LABELLED:
        return find_label(column, number) != NULL ? find_label(column, number) : "";
    case DATE:
        return moment_text(floor(number) * TXS_SECONDS_PER_DAY, scratch);
    case INSTANT:
        return moment_text(number + txs_zone_offset(column->zone, number), scratch);
    case CALENDAR:
        return calendar_text(column->values, row, scratch);
    case UNREAD:
        g_string_printf(scratch, "(an R %s)", txs_excerpt_of(column->traits.unread).text);
        return scratch->str;
    default:
        return isnan(number) && column->values->type != TXS_R_TEXT
                   ? ""
                   : txs_r_text(column->values, column->offset + row, scratch);
    }
}

static txs_r_table matrix_of(const txs_r_value *value, const char *sizes_at, const char *names_at)
{
    const txs_r_value *sizes = txs_r_attribute(value, sizes_at);
    const txs_r_value *names = txs_r_attribute(value, names_at);
    double rows = txs_r_number(sizes, 0);
    double columns = txs_r_number(sizes, 1);
    if (sizes->length != 2 || !(rows >= 1 && rows <= G_MAXINT) ||
        !(columns >= 1 && columns <= G_MAXINT)) {
        return (txs_r_table){0};
    }
    return (txs_r_table){value, txs_r_at(names, 1), txs_r_at(names, 0), (size_t)rows,
                         (size_t)columns};
}

txs_r_table txs_r_table_of(const txs_r_value *value)
{
    const txs_r_value *columns = txs_r_attribute(value, "listData");
    double rows = txs_r_number(txs_r_attribute(value, "nrows"), 0);
    const txs_r_value *row_names = txs_r_attribute(value, "row.names");
    if (columns->type == TXS_R_LIST && rows >= 0 && rows <= G_MAXINT) {
        return (txs_r_table){columns, txs_r_attribute(columns, "names"),
                             txs_r_attribute(value, "rownames"), (size_t)rows, columns->length};
    }
    if (value->type == TXS_R_LIST && row_names->length > 0) {
        /* R writes the row names 1 to n as NA and n, or -n. */
        bool numbered = row_names->type == TXS_R_INTEGER && row_names->length == 2 &&
                        isnan(txs_r_number(row_names, 0));
        rows = numbered ? fmax(fabs(txs_r_number(row_names, 1)), 0) : (double)row_names->length;
        return (txs_r_table){value, txs_r_attribute(value, "names"),
                             numbered ? txs_r_at(row_names, 0) : row_names, (size_t)rows,
                             value->length};
    }
    if (txs_r_inherits(value, "dgCMatrix")) {
        return matrix_of(value, "Dim", "Dimnames");
    }
    txs_r_table table = matrix_of(value, "dim", "dimnames");
    bool atomic = value->type == TXS_R_TEXT || txs_r_is_numeric(value);
    return atomic && value->length == table.num_rows * table.num_columns ? table : (txs_r_table){0};
}

bool txs_r_is_frame(const txs_r_table *table)
{
    return table->values != NULL && table->values->type == TXS_R_LIST;
}

size_t txs_r_count_numeric(const txs_r_table *table)
{
    if (!txs_r_is_frame(table)) {
        return table->values != NULL && table->values->type != TXS_R_TEXT ? table->num_columns : 0;
    }
    size_t count = 0;
    for (size_t c = 0; c < table->num_columns; c++) {
        const txs_r_value *column = table->values->items[c];
        count += txs_r_is_numeric(column) && !txs_r_inherits(column, "factor");
    }
    return count;
}

txs_column_traits txs_r_table_traits(const txs_r_table *table, size_t column, const char *time_zone)
{
    size_t shift = table->row_names->length > 0;
    if (column < shift) {
        return (txs_column_traits){0};
    }
    vector own = vector_of(table, column - shift, time_zone);
    vector_clear(&own);
    return own.traits;
}

bool txs_r_table_scan(const txs_r_table *table, const char *time_zone, txs_budget budget,
                      txs_row_handler handler, void *context, GError **error)
{
    size_t shift = table->row_names->length > 0;
    size_t width = shift + table->num_columns;
    if (!txs_budget_spend(&budget, width * sizeof(vector), error)) {
        return false;
    }
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(vector));
    g_array_set_clear_func(columns, vector_clear);
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(GStringChunk) store = g_string_chunk_new(1 << 12);
    g_autofree const char **cells = g_new(const char *, width + 1);
    cells[0] = "";
    g_array_append_vals(columns, &(vector){.values = table->row_names}, (guint)shift);
    for (size_t c = 0; c < table->num_columns; c++) {
        vector column = vector_of(table, c, time_zone);
        g_array_append_val(columns, column);
        g_string_printf(scratch, "V%zu", c + 1);
        cells[shift + c] = g_string_chunk_insert(
            store, c < table->names->length ? txs_r_text(table->names, c, scratch) : scratch->str);
    }
    for (size_t row = 0; handler(context, &(txs_row){row, width, cells}) && row < table->num_rows;
         row++) {
        size_t bytes = width; /* A factor's label is stored once, and shown in each row. */
        g_string_chunk_clear(store);
        for (size_t c = 0; c < width; c++) {
            const char *cell = cell_text(&g_array_index(columns, vector, c), row, scratch);
            cells[c] = cell == scratch->str ? g_string_chunk_insert(store, cell) : cell;
            bytes += strlen(cell);
        }
        txs_control_advance(budget.control, 1 / (double)table->num_rows);
        if (!txs_budget_spend(&budget, bytes, error) ||
            (row % ROWS_BETWEEN_CHECKS == 0 && !txs_control_check(budget.control, error))) {
            return false;
        }
    }
    return true;
}
