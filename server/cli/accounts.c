/* `taxashift user` and `taxashift token`. They work on the data folder, served or not. */
#include "api/base/schema.h"
#include "api/base/writer.h"
#include "server/cli/commands.h"
#include "server/store/tokens.h"
#include "server/store/users.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    txs_store *store;
    char **arguments; /* those after the action's name; ends with NULL */
    gboolean admin;
    gboolean no_password;
    gboolean read_only;
    char *heir;
} invocation;

typedef struct {
    const char *name;
    int least_arguments;
    int most_arguments;
    bool (*run)(const invocation *call, GError **error);
} action;

/* Asks twice on a terminal; otherwise takes the first line of standard input. */
static bool read_password(json_t *request, GError **error)
{
    char line[4200] = "";
    if (isatty(STDIN_FILENO)) {
        const char *typed = getpass("Password: ");
        g_strlcpy(line, typed != NULL ? typed : "", sizeof line);
        if (g_strcmp0(line, getpass("Again: ")) != 0) {
            return txs_fail(error, TXS_ERROR_INVALID, "The two passwords differ.");
        }
    } else if (fgets(line, sizeof line, stdin) != NULL) {
        line[strcspn(line, "\r\n")] = '\0';
    }
    return json_object_set_new(request, "password", json_string(line)) == 0 ||
           txs_fail(error, TXS_ERROR_INVALID, "The password is not UTF-8 text.");
}

static bool print_rows(json_t *rows, GError **error)
{
    if (rows == NULL) {
        return false;
    }
    g_auto(txs_writer) writer = txs_writer_to_stream(stdout);
    txs_write_rows(&writer, rows);
    json_decref(rows);
    return txs_writer_finish(&writer, error);
}

static bool add_user(const invocation *call, GError **error)
{
    g_autoptr(json_t) request =
        json_pack("{s:s, s:b}", "name", call->arguments[0], "admin", call->admin);
    if ((!call->no_password && !read_password(request, error)) ||
        !txs_schema_apply("NewUser", request, "", error)) {
        return false;
    }
    g_autofree char *id = txs_user_add(call->store, &(txs_creator){0}, request, error);
    return id != NULL;
}

static bool set_password(const invocation *call, GError **error)
{
    g_autofree char *user = txs_user_find(call->store, call->arguments[0], error);
    g_autoptr(json_t) request = json_object();
    return user != NULL && read_password(request, error) &&
           txs_schema_apply("PasswordReset", request, "", error) &&
           txs_user_set_password(call->store, user, txs_json_get_text(request, "password"), NULL,
                                 error);
}

static bool list_users(const invocation *call, GError **error)
{
    return print_rows(txs_user_list(call->store, false, error), error);
}

static bool remove_user(const invocation *call, GError **error)
{
    return txs_user_remove(call->store, call->arguments[0], call->heir, error);
}

static bool create_token(const invocation *call, GError **error)
{
    g_autofree char *user = txs_user_find(call->store, call->arguments[0], error);
    g_autoptr(json_t) request =
        json_pack("{s:s, s:b}", "name", call->arguments[1], "read_only", call->read_only);
    if (user == NULL || !txs_schema_apply("NewToken", request, "", error)) {
        return false;
    }
    g_autoptr(json_t) token = txs_token_add(call->store, &(txs_creator){0}, user, request, error);
    return token != NULL && puts(txs_json_get_text(token, "token")) >= 0;
}

static bool list_tokens(const invocation *call, GError **error)
{
    const char *name = call->arguments[0];
    g_autofree char *user = name != NULL ? txs_user_find(call->store, name, error) : NULL;
    return print_rows(txs_token_list(call->store, user, error), error);
}

static bool revoke_token(const invocation *call, GError **error)
{
    return txs_token_revoke(call->store, call->arguments[0], NULL, error);
}

static const action *find_action(const action *actions, int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (!g_utf8_validate(argv[i], -1, NULL)) {
            return NULL;
        }
    }
    for (const action *row = actions; row->name != NULL && argc > 1; row++) {
        if (strcmp(row->name, argv[1]) == 0 && argc - 2 >= row->least_arguments &&
            argc - 2 <= row->most_arguments) {
            return row;
        }
    }
    return NULL;
}

static int run_action(const txs_usage *usage, const action *actions, invocation *call, int argc,
                      char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(txs_settings) settings = {0};
    const action *chosen = txs_command_parse(usage, &settings, &argc, &argv, &error)
                               ? find_action(actions, argc, argv)
                               : NULL;
    if (chosen == NULL) {
        txs_fail(&error, TXS_ERROR_INVALID, "Usage: taxashift %s --data DIR ACTION\n\n%s", argv[0],
                 usage->summary);
        return txs_command_exit(error, TXS_EXIT_USAGE);
    }
    g_autoptr(txs_store) store = txs_store_open(&settings, TXS_STORE_GUEST, &error);
    if (store != NULL) {
        argv[argc] = NULL;
        call->store = store;
        call->arguments = argv + 2;
        chosen->run(call, &error);
    }
    return txs_command_exit(error, 1);
}

int txs_command_user(int argc, char **argv)
{
    static const action actions[] = {
        {"add", 1, 1, add_user},
        {"password", 1, 1, set_password},
        {"list", 0, 0, list_users},
        {"remove", 1, 1, remove_user},
        {0},
    };
    invocation call = {0};
    const GOptionEntry options[] = {
        {"admin", 0, 0, G_OPTION_ARG_NONE, &call.admin, "add: may manage users", NULL},
        {"no-password", 0, 0, G_OPTION_ARG_NONE, &call.no_password, "add: uses tokens only", NULL},
        {"heir", 0, 0, G_OPTION_ARG_STRING, &call.heir, "remove: who takes over the data", "NAME"},
        {0},
    };
    const txs_usage usage = {
        "ACTION",
        "Manages users. A password is asked for, or read from standard input.\n\n"
        "Actions:\n"
        "  add NAME        Add a user\n"
        "  password NAME   Set a password, and end the user's sign-ins\n"
        "  list            List the users\n"
        "  remove NAME     Remove a user, with their tokens",
        options, TXS_SETTINGS_DATA};
    int status = run_action(&usage, actions, &call, argc, argv);
    g_free(call.heir);
    return status;
}

int txs_command_token(int argc, char **argv)
{
    static const action actions[] = {
        {"create", 2, 2, create_token},
        {"list", 0, 1, list_tokens},
        {"revoke", 1, 1, revoke_token},
        {0},
    };
    invocation call = {0};
    const GOptionEntry options[] = {
        {"read-only", 0, 0, G_OPTION_ARG_NONE, &call.read_only, "create: changes nothing", NULL},
        {0},
    };
    const txs_usage usage = {"ACTION",
                             "Manages API tokens.\n\n"
                             "Actions:\n"
                             "  create USER NAME   Print a new token; it cannot be shown again\n"
                             "  list [USER]        List the tokens, with their ids\n"
                             "  revoke ID          Revoke a token",
                             options, TXS_SETTINGS_DATA};
    return run_action(&usage, actions, &call, argc, argv);
}
