/* Times from the request and from the other tables, on the clock of the samples. */
#pragma once

#include "core/import/join/join.h"

/* A moment that was read, and can be put on any subject's time axis. */
typedef struct {
    double value; /* NaN after a fault */
    bool on_axis; /* false if it is on the clock of the time column */
} txs_instant;

/* Numbers are on the study's axis, unless they are `personal`: recorded for one subject, as its
 * samples' times are. */
txs_instant txs_join_moment(txs_join *join, txs_moment moment, bool personal, const char *field);

/* A column of times, and how its cells are read. */
typedef struct {
    const txs_column *column;
    txs_date_order order;
    double factor; /* from its unit to the study's */
} txs_time_cells;

/* Asks for what the column leaves open: its time zone, or the unit to convert it to. */
txs_time_cells txs_join_open_times(txs_join *join, const txs_column *column);
txs_instant txs_join_cell_moment(txs_join *join, const txs_time_cells *cells, size_t row,
                                 bool personal);

/* Seconds since the year 1; NaN, with a fault. */
double txs_join_cell_date(txs_join *join, const txs_time_cells *cells, size_t row);

/* A number, a mapped word or, where the times are such, a duration; NaN if it is neither. */
double txs_join_cell_number(const txs_join *join, const txs_time_cells *cells, size_t row);

double txs_join_time(const txs_join *join, txs_instant instant, size_t subject);

/* No study lasts so long, so a spreadsheet lost this date's format. */
bool txs_is_date_serial(double number);

/* The length of a unit that txs_time_unit_in gives, or of a "second"; else 0, also for NULL. */
double txs_unit_seconds(const char *unit);

/* Offers the units for the field of the last fault. */
void txs_offer_units(GError *error);
