/* The seeds must stay valid input, or the fuzzers start from error paths. Those named refused_*
 * once broke a target, and must now be refused cleanly. */
#include "tests/fuzz/targets.h"
#include "tests/support/support.h"

static const char *const targets[] = {"text", "xlsx", "biom_json", "r_data", "profiles", "newick"};

START_TEST(seeds_are_accepted)
{
    g_autofree char *folder = g_build_filename(TXS_FUZZ_SEEDS, targets[_i], NULL);
    g_autoptr(GDir) seeds = g_dir_open(folder, 0, NULL);
    size_t count = 0;
    for (const char *name = NULL; (name = g_dir_read_name(seeds)) != NULL; count++) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *data = NULL;
        size_t size = 0;
        ck_assert(g_file_get_contents(path, &data, &size, NULL));
        bool accepted = txs_fuzz(targets[_i], (const uint8_t *)data, size);
        ck_assert_msg(accepted != g_str_has_prefix(name, "refused_"), "%s", path);
    }
    ck_assert_uint_ge(count, 2);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, seeds_are_accepted, 0, G_N_ELEMENTS(targets));
}
