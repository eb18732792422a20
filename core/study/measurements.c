#include "core/study/measurements.h"

const char *const txs_measured_by_names[] = {"sample", "time", "subject", NULL};

void txs_measurements_free(txs_measurements *table)
{
    g_free(table->subjects);
    g_free(table->times);
    txs_columns_free(table->columns, table->num_columns);
    g_free(table);
}

gssize txs_measurements_find_row(const txs_measurements *table, size_t subject, double time)
{
    size_t low = 0;
    for (size_t high = table->num_rows; low < high;) {
        size_t middle = (low + high) / 2;
        bool before = table->subjects[middle] < subject ||
                      (table->subjects[middle] == subject && table->times[middle] < time);
        low = before ? middle + 1 : low;
        high = before ? high : middle;
    }
    bool found = low < table->num_rows && table->subjects[low] == subject &&
                 (table->by == TXS_MEASURED_BY_SUBJECT || table->times[low] == time);
    return found ? (gssize)low : -1;
}

void txs_measurements_put(GVariantDict *record, const txs_measurements *table)
{
    txs_record_put_text(record, "measured.by", txs_measured_by_names[table->by]);
    txs_record_put_size(record, "measured.num_rows", table->num_rows);
    txs_record_put_sizes(record, "measured.subjects", table->subjects, table->num_rows);
    txs_record_put_numbers(record, "measured.times", table->times, table->num_rows);
    txs_columns_put(record, "measurements", table->columns, table->num_columns, table->num_rows);
}

txs_measurements *txs_measurements_read(txs_reader *reader, size_t num_subjects)
{
    if (!txs_reader_has(reader, "measured.by")) {
        return NULL;
    }
    txs_measurements *table = g_new(txs_measurements, 1);
    table->by = (txs_measured_by)txs_reader_choice(reader, "measured.by", txs_measured_by_names);
    table->num_rows = txs_reader_size(reader, "measured.num_rows");
    table->subjects = txs_reader_sizes(reader, "measured.subjects", table->num_rows);
    table->times = txs_reader_numbers(reader, "measured.times", table->num_rows);
    table->columns = txs_columns_read(reader, "measurements", table->num_rows, &table->num_columns);
    for (size_t row = 0; row < table->num_rows && !reader->damaged; row++) {
        reader->damaged = table->subjects[row] >= num_subjects;
    }
    return table;
}
