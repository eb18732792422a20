/* The time of `select` on the ten designs, from the spec to the text of the result. */
#include "tests/bench/unit.h"
#include "tests/calibration/truth.h"
#include "tests/support/host.h"

#include <string.h>

enum {
    RUNS = 10
};

static double seconds_for(const calibration_world *world)
{
    g_auto(known_study) known = draw_known_study(world, NULL, 1);
    txs_host host = txs_test_host(known.study);
    double start = txs_processor_time();
    for (int run = 0; run < RUNS; run++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) spec = txs_test_members(world->select);
        json_object_update_new(spec, json_pack("{s:s, s:s}", "type", "select", "dataset", "d"));
        if (!txs_job_run_to_text(spec, &host, &error)) {
            g_error("%s: %s", world->name, error->message);
        }
    }
    return (txs_processor_time() - start) / RUNS;
}

int main(void)
{
    txs_numeric_init();
    double unit = txs_benchmark_unit();
    double sum = 0;
    int count = 0;
    for (const calibration_world *world = trial_worlds; world->name != NULL; world++) {
        if (strcmp(world->set, "designs") == 0) {
            double units = seconds_for(world) / unit;
            printf("| %s | %.2f |\n", world->name, units);
            sum += units;
            count++;
        }
    }
    printf("| mean of %d, at most 0.5 | %.2f |\n", count, sum / count);
    return sum > 0.5 * count;
}
