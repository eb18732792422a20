#include "server/base/machine.h"
#include "server/http/listener.h"
#include "tests/support/support.h"

#include <glib/gstdio.h>
#include <string.h>

static bool parse(const char *line, txs_settings *settings, GError **error)
{
    g_autofree char *command = g_strconcat("serve --data folder ", line, NULL);
    g_auto(GStrv) words = NULL;
    int argc = 0;
    ck_assert(g_shell_parse_argv(command, &argc, &words, NULL));
    g_autofree char **copy = g_memdup2(words, ((size_t)argc + 1) * sizeof *words);
    char **argv = copy;
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    return txs_settings_parse(settings, TXS_SETTINGS_ALL, context, &argc, &argv, error);
}

START_TEST(values_take_their_units)
{
    g_autoptr(GError) error = NULL;
    g_auto(txs_settings) settings = {0};
    txs_assert_ok(
        parse("--max-upload 3m --upload-lifetime 3m --port 1 --port 2", &settings, &error), error);
    ck_assert_uint_eq(settings.max_upload, 3 << 20);
    ck_assert_uint_eq(settings.upload_lifetime, 180);
    ck_assert_uint_eq(settings.port, 2);
    ck_assert_uint_eq(settings.max_memory, txs_available_memory("/") / 2);
    ck_assert_str_eq(settings.host, "127.0.0.1");
    ck_assert(!settings.allow_plain_http);
}
END_TEST

static const struct {
    const char *line;
    const char *cause;
} mistakes[] = {
    {"--port 65536", "--port takes"},
    {"--port=-1", "--port takes"},
    {"--port 80k", "--port takes"},
    {"--port=", "--port takes"},
    {"--max-upload 1.5G", "--max-upload takes"},
    {"--max-upload 99999999999999999999T", "--max-upload takes"},
    {"--client-timeout 0", "--client-timeout takes"},
    {"--tls-cert a.pem", "go together"},
};

START_TEST(a_mistake_is_named)
{
    g_autoptr(GError) error = NULL;
    g_auto(txs_settings) settings = {0};
    ck_assert(!parse(mistakes[_i].line, &settings, &error));
    ck_assert_ptr_nonnull(strstr(error->message, mistakes[_i].cause));
}
END_TEST

/* Only the decision is tested: nothing here opens a socket. */
static const struct {
    const char *line;
    const char *refusal;
} hosts[] = {
    {"", NULL},
    {"--host localhost", NULL},
    {"--host ::1", NULL},
    {"--host 0.0.0.0", "unencrypted"},
    {"--host ::", "unencrypted"},
    {"--host 0.0.0.0 --allow-plain-http", NULL},
    {"--host 0.0.0.0 --tls-cert a.pem --tls-key b.pem", NULL},
    {"--host lab-server", "IP address"},
};

START_TEST(plain_http_beyond_loopback_takes_a_flag)
{
    g_autoptr(GError) error = NULL;
    g_auto(txs_settings) settings = {0};
    txs_assert_ok(parse(hosts[_i].line, &settings, &error), error);
    g_autoptr(GInetAddress) address = txs_listener_address(&settings, &error);
    ck_assert_int_eq(address == NULL, hosts[_i].refusal != NULL);
    ck_assert(address != NULL || strstr(error->message, hosts[_i].refusal) != NULL);
}
END_TEST

static const struct {
    const char *groups;
    const char *limited; /* the file that says 3 MiB */
    const char *variables[4];
} confinements[] = {
    {"0::/\n", "memory.max", {NULL}},
    {"0::/system.slice/taxashift.service\n", "system.slice/taxashift.service/memory.max", {NULL}},
    {"0::/system.slice/taxashift.service\n", "system.slice/memory.high", {NULL}},
    {"5:cpu,cpuacct:/\n4:memory:/slurm/job_7/step_0\n0::/\n",
     "memory/slurm/job_7/memory.limit_in_bytes",
     {NULL}},
    {"4:memory:/docker/1f\n", "memory/memory.limit_in_bytes", {NULL}},
    {"0::/ours\n", "theirs/memory.max", {"SLURM_MEM_PER_NODE", "3"}},
    {"", "memory.max", {"SLURM_MEM_PER_CPU", "1", "SLURM_CPUS_ON_NODE", "3"}},
};

static void put_file(const char *root, const char *folder, const char *name, const char *text,
                     GPtrArray *made)
{
    char *path = g_build_filename(root, folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    ck_assert(g_mkdir_with_parents(parent, 0700) == 0 && g_file_set_contents(path, text, -1, NULL));
    g_ptr_array_add(made, path);
}

START_TEST(memory_is_the_least_that_anything_allows)
{
    const char *const *variables = confinements[_i].variables;
    g_autofree char *root = g_dir_make_tmp("taxashift-test-XXXXXX", NULL);
    g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(g_free);
    put_file(root, "proc/self", "cgroup", confinements[_i].groups, made);
    put_file(root, "sys/fs/cgroup", "system.slice/memory.max", "max\n", made);
    put_file(root, "sys/fs/cgroup", confinements[_i].limited,
             variables[0] != NULL ? "1024\n" : "3145728\n", made);
    for (size_t i = 0; i < 4 && variables[i] != NULL; i += 2) {
        g_setenv(variables[i], variables[i + 1], true);
    }
    ck_assert_uint_eq(txs_available_memory(root), 3 << 20);
    for (size_t i = 0; i < 4 && variables[i] != NULL; i += 2) {
        g_unsetenv(variables[i]);
    }
    for (guint i = 0; i < made->len; i++) {
        for (char *path = made->pdata[i]; g_str_has_prefix(path, root) && g_remove(path) == 0;) {
            *strrchr(path, '/') = '\0';
        }
    }
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, memory_is_the_least_that_anything_allows, 0,
                        G_N_ELEMENTS(confinements));
    tcase_add_test(cases, values_take_their_units);
    tcase_add_loop_test(cases, a_mistake_is_named, 0, G_N_ELEMENTS(mistakes));
    tcase_add_loop_test(cases, plain_http_beyond_loopback_takes_a_flag, 0, G_N_ELEMENTS(hosts));
}
