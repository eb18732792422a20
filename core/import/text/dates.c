#include "core/import/text/dates.h"

#include <math.h>
#include <string.h>

/* A number or a month's name. */
typedef struct {
    int value;
    int digits; /* 0 for a name */
} part;

static bool read_number(const char **text, int max_digits, part *out)
{
    *out = (part){0};
    while (g_ascii_isdigit(**text) && out->digits < max_digits) {
        out->value = out->value * 10 + (*(*text)++ - '0');
        out->digits++;
    }
    return out->digits > 0;
}

static bool read_part(const char **text, part *out)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    if (read_number(text, 8, out)) {
        return true;
    }
    size_t length = 0;
    while (g_ascii_isalpha((*text)[length])) {
        length++;
    }
    for (int month = 0; length >= 3 && month < 12; month++) {
        if (g_ascii_strncasecmp(*text, months[month], length) == 0) {
            *out = (part){month + 1, 0};
            *text += length;
            return true;
        }
    }
    return false;
}

static bool take(const char **text, const char *word)
{
    bool found = g_ascii_strncasecmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

/* The seconds to subtract for a zone that makes up the rest of the text, or NaN. */
static double read_zone(const char *text)
{
    if (*text == '\0' || take(&text, "Z") || take(&text, "UTC") || take(&text, "GMT")) {
        return *text == '\0' ? 0 : NAN;
    }
    part hours;
    part minutes;
    double sign = take(&text, "+") ? 1 : take(&text, "-") ? -1 : NAN;
    bool valid = read_number(&text, 2, &hours);
    take(&text, ":");
    read_number(&text, 2, &minutes);
    return valid && *text == '\0' ? sign * (hours.value * 3600 + minutes.value * 60) : NAN;
}

/* The seconds since midnight that the rest of the text states, or NaN. */
static double read_clock(const char *text)
{
    if (*text == '\0') {
        return 0;
    }
    part hour;
    part minute;
    part second = {0};
    part fraction = {0};
    text += *text == 'T' ? 1 : strspn(text, ", ");
    if (!read_number(&text, 2, &hour) || !take(&text, ":") || !read_number(&text, 2, &minute) ||
        (take(&text, ":") && !read_number(&text, 2, &second)) ||
        (take(&text, ".") && !read_number(&text, 9, &fraction))) {
        return NAN;
    }
    take(&text, " ");
    bool afternoon = take(&text, "pm");
    if (afternoon || take(&text, "am")) {
        hour.value = hour.value > 12 ? 24 : hour.value % 12 + (afternoon ? 12 : 0);
        take(&text, " ");
    }
    if (hour.value > 23 || minute.value > 59 || second.value > 60) {
        return NAN;
    }
    return hour.value * 3600 + minute.value * 60 + second.value +
           fraction.value / pow(10, fraction.digits) - read_zone(text);
}

static double midnight(part year, part month, part day)
{
    int full = year.digits == 2 ? year.value + (year.value < 69 ? 2000 : 1900) : year.value;
    if ((year.digits != 2 && year.digits != 4) || day.digits < 1 || day.digits > 2 ||
        month.digits > 2 || full < 1800 || full > 2200 ||
        !g_date_valid_dmy((GDateDay)day.value, (GDateMonth)month.value, (GDateYear)full)) {
        return NAN;
    }
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, (GDateDay)day.value, (GDateMonth)month.value, (GDateYear)full);
    return g_date_get_julian(&date) * TXS_SECONDS_PER_DAY;
}

static txs_date either_way(double seconds)
{
    return (txs_date){seconds, seconds};
}

txs_date txs_parse_date(const char *text)
{
    part parts[3];
    if (!read_part(&text, &parts[0])) {
        return either_way(NAN);
    }
    if (parts[0].digits == 8) {
        int packed = parts[0].value;
        return either_way(midnight((part){packed / 10000, 4}, (part){packed / 100 % 100, 2},
                                   (part){packed % 100, 2}) +
                          read_clock(text));
    }
    char separator = *text;
    for (int i = 1; i < 3; i++) {
        size_t gap = strspn(text, "-/., ");
        text += gap;
        if (gap == 0 || gap > 2 || !read_part(&text, &parts[i])) {
            return either_way(NAN);
        }
    }
    double clock = read_clock(text);
    if (parts[0].digits == 4) {
        return either_way(midnight(parts[0], parts[1], parts[2]) + clock);
    }
    double day_month = midnight(parts[2], parts[1], parts[0]) + clock;
    double month_day = midnight(parts[2], parts[0], parts[1]) + clock;
    if (parts[0].digits == 0 || parts[1].digits == 0) {
        return either_way(parts[0].digits == 0 ? month_day : day_month);
    }
    /* 19-02-18 may as well start with its year. */
    bool readable = parts[2].digits == 4 || separator == '/' || separator == '.';
    return readable ? (txs_date){day_month, month_day} : either_way(NAN);
}

bool txs_is_date(const char *text)
{
    txs_date date = txs_parse_date(text);
    return !isnan(date.day_month) || !isnan(date.month_day);
}

double txs_date_seconds(txs_date date, txs_date_order order)
{
    if (order != TXS_DATE_ORDER_UNKNOWN) {
        return order == TXS_DATE_DAY_MONTH ? date.day_month : date.month_day;
    }
    return fabs(date.day_month - date.month_day) > 0 ? NAN : fmax(date.day_month, date.month_day);
}

double txs_parse_duration(const char *text)
{
    double sign = *text == '-' ? -1 : 1;
    text += *text == '-';
    size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > 9 || text[digits] != ':') {
        return NAN;
    }
    double seconds = 3600 * (double)g_ascii_strtoull(text, NULL, 10);
    text += digits;
    for (int unit = 60; unit > 0 && *text == ':'; unit /= 60, text += 3) {
        if (text[1] < '0' || text[1] > '5' || !g_ascii_isdigit(text[2])) {
            return NAN;
        }
        seconds += unit * (10 * (text[1] - '0') + text[2] - '0');
    }
    return *text == '\0' ? sign * seconds : NAN;
}

char *txs_format_day(double seconds)
{
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_julian(&date, (guint32)(seconds / TXS_SECONDS_PER_DAY));
    return g_strdup_printf("%04d-%02d-%02d", g_date_get_year(&date), g_date_get_month(&date),
                           g_date_get_day(&date));
}

char *txs_format_moment(double seconds)
{
    seconds = round(seconds);
    int clock = (int)fmod(seconds, TXS_SECONDS_PER_DAY);
    g_autofree char *day = txs_format_day(seconds);
    return clock == 0 ? g_steal_pointer(&day)
                      : g_strdup_printf("%sT%02d:%02d:%02d", day, clock / 3600, clock / 60 % 60,
                                        clock % 60);
}

GTimeZone *txs_find_time_zone(const char *name)
{
    /* GLib would take a path to any file. */
    bool plain = *name != '\0' && *name != '/' && strchr(name, '.') == NULL;
    return plain ? g_time_zone_new_identifier(name) : NULL;
}

double txs_zone_offset(GTimeZone *zone, double seconds)
{
    if (zone == NULL || !(fabs(seconds) < 1e11)) {
        return 0;
    }
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, (gint64)seconds);
    return g_time_zone_get_offset(zone, interval);
}
