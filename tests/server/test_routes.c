/* The table of routes and the OpenAPI document say the same, in both directions. */
#include "api/base/schema.h"
#include "server/http/routes.h"
#include "tests/support/support.h"

#include <string.h>

static json_t *read_paths(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) document = txs_json_parse(txs_openapi_text(), &error);
    return json_incref(json_object_get(document, "paths"));
}

static const char *referenced_name(const json_t *reference)
{
    const char *path = txs_json_get_text(reference, "$ref");
    return path != NULL ? strrchr(path, '/') + 1 : NULL;
}

static void assert_described(const txs_route *route, const json_t *operation)
{
    const char *query = NULL;
    bool takes_key = false;
    const json_t *parameters = json_object_get(operation, "parameters");
    for (size_t i = 0; i < json_array_size(parameters); i++) {
        const json_t *parameter = json_array_get(parameters, i);
        takes_key |= g_strcmp0(referenced_name(parameter), "IdempotencyKey") == 0;
        if (g_strcmp0(txs_json_get_text(parameter, "in"), "query") == 0) {
            query = referenced_name(json_object_get(parameter, "schema"));
        }
    }
    const json_t *content = json_object_get(json_object_get(operation, "requestBody"), "content");
    const json_t *json = json_object_get(content, "application/json");
    const char *body = json != NULL      ? referenced_name(json_object_get(json, "schema"))
                       : content != NULL ? TXS_RAW_BODY
                                         : NULL;
    ck_assert_pstr_eq(route->query, query);
    ck_assert_pstr_eq(route->body, body);
    ck_assert_int_eq(route->replay != NULL, takes_key);
    ck_assert_int_eq(route->audience == TXS_ANYONE, json_object_get(operation, "security") != NULL);
}

START_TEST(the_table_and_the_document_have_the_same_routes)
{
    g_autoptr(json_t) paths = read_paths();
    for (const txs_route *route = txs_routes; route->method != NULL; route++) {
        g_autofree char *method = g_ascii_strdown(route->method, -1);
        json_t *item = json_object_get(paths, route->path);
        ck_assert_msg(json_object_get(item, method) != NULL, "%s %s", method, route->path);
        assert_described(route, json_object_get(item, method));
        json_object_del(item, method);
    }
    for (void *i = json_object_iter(paths); i != NULL; i = json_object_iter_next(paths, i)) {
        json_object_del(json_object_iter_value(i), "parameters");
        ck_assert_msg(json_object_size(json_object_iter_value(i)) == 0, "%s has no route",
                      json_object_iter_key(i));
    }
}
END_TEST

START_TEST(no_body_is_parsed_on_an_http_thread)
{
    for (const txs_route *route = txs_routes; route->method != NULL; route++) {
        ck_assert_msg(route->pool != TXS_NO_POOL || strcmp(route->method, "GET") == 0, "%s %s",
                      route->method, route->path);
    }
}
END_TEST

START_TEST(a_variable_is_one_whole_segment)
{
    const txs_route route = {.path = "/jobs/{id}/result"};
    g_autofree char *id = NULL;
    const char *const others[] = {"/jobs//result", "/jobs/a/b/result", "/jobs/a/results", "/jobs/a",
                                  "/job"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        ck_assert_msg(!txs_route_matches(&route, others[i], &id), "%s", others[i]);
    }
    ck_assert(txs_route_matches(&route, "/jobs/j1/result", &id));
    ck_assert_str_eq(id, "j1");
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, the_table_and_the_document_have_the_same_routes);
    tcase_add_test(cases, no_body_is_parsed_on_an_http_thread);
    tcase_add_test(cases, a_variable_is_one_whole_segment);
}
