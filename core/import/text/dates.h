/* Dates as people and spreadsheets write them, with an optional time of day and zone. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TXS_SECONDS_PER_DAY 86400.0

/* The day that a spreadsheet's serial number 0 stands for, counted from the year 1. */
#define TXS_SERIAL_EPOCH 693594
#define TXS_UNIX_EPOCH 719163 /* the same for 1970-01-01 */

typedef enum {
    TXS_DATE_ORDER_UNKNOWN,
    TXS_DATE_DAY_MONTH,
    TXS_DATE_MONTH_DAY,
} txs_date_order;

/* Seconds since the year 1 under each order; NaN where that order cannot read the text. A date
 * that starts with its year, or names its month, reads the same under both. */
typedef struct {
    double day_month;
    double month_day;
} txs_date;

txs_date txs_parse_date(const char *text);

bool txs_is_date(const char *text);

/* NaN if the order cannot read the date, or is unknown and matters. */
double txs_date_seconds(txs_date date, txs_date_order order);

/* The seconds in hours and minutes, such as 36:30 or -0:15:00; else NaN. */
double txs_parse_duration(const char *text);

/* "2024-03-09", which the caller frees. */
char *txs_format_day(double seconds);

/* The same, followed by a time such as T08:30:00 unless that is midnight. */
char *txs_format_moment(double seconds);

/* The zone of a name such as Europe/Berlin, or of an offset such as +01:00; else NULL. */
GTimeZone *txs_find_time_zone(const char *name);

/* How far the zone's clocks are ahead of UTC, at so many seconds after 1970; 0 without a zone. */
double txs_zone_offset(GTimeZone *zone, double seconds);
