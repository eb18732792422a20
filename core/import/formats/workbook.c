/* The parts around a worksheet: the list of sheets, the shared strings and the date styles. */
#include "core/import/formats/workbook.h"

#include "core/import/formats/xml.h"

#include <string.h>

enum {
    MAX_SHEETS = 256,
    MAX_ITEMS = 1 << 16, /* styles or relations */
    PROBED_ROWS = 50,
};

typedef struct {
    txs_workbook *workbook;
    GBytes *zip;
    const GPtrArray *paths;
    GHashTable *targets;     /* relation id to path */
    GHashTable *sheet_paths; /* name to path, hidden sheets included */
    GHashTable *formats;     /* the id of each custom format to what it shows */
    char *path;              /* of the workbook's own part */
    char *folder;            /* from which its relations count */
    const char *strings_path;
    const char *styles_path;
    GString *text;
    bool in_cell_styles;
} opener;

static void opener_clear(opener *open)
{
    g_hash_table_unref(open->targets);
    g_hash_table_unref(open->sheet_paths);
    g_hash_table_unref(open->formats);
    g_string_free(open->text, TRUE);
    g_free(open->path);
    g_free(open->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(opener, opener_clear)

static bool has_path(const GPtrArray *paths, const char *path)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)paths, path, g_str_equal, NULL);
}

bool txs_is_workbook(const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++) {
        if (g_str_has_prefix(paths->pdata[i], "xl/") && g_str_has_suffix(paths->pdata[i], ".xml")) {
            return true;
        }
    }
    return false;
}

static char *keep(opener *open, const char *text)
{
    return g_string_chunk_insert(open->workbook->store, text);
}

static void on_package_relation(txs_xml *xml, const char *name G_GNUC_UNUSED,
                                const char **attributes)
{
    opener *open = xml->context;
    if (g_str_has_suffix(txs_xml_attribute(attributes, "Type"), "/officeDocument")) {
        g_free(open->path);
        open->path = g_canonicalize_filename(txs_xml_attribute(attributes, "Target"), "/");
    }
}

static void on_relation(txs_xml *xml, const char *name, const char **attributes)
{
    opener *open = xml->context;
    if (strcmp(name, "Relationship") != 0 || g_hash_table_size(open->targets) == MAX_ITEMS) {
        return;
    }
    const char *target = txs_xml_attribute(attributes, "Target");
    const char *type = txs_xml_attribute(attributes, "Type");
    g_autofree char *absolute = g_canonicalize_filename(target, open->folder);
    char *path = keep(open, absolute + 1);
    if (g_str_has_suffix(type, "/sharedStrings")) {
        open->strings_path = path;
    } else if (g_str_has_suffix(type, "/styles")) {
        open->styles_path = path;
    } else {
        g_hash_table_insert(open->targets, keep(open, txs_xml_attribute(attributes, "Id")), path);
    }
}

static void on_sheet_list(txs_xml *xml, const char *name, const char **attributes)
{
    opener *open = xml->context;
    if (strcmp(name, "workbookPr") == 0) {
        open->workbook->from_1904 |=
            txs_parse_switch(txs_xml_attribute(attributes, "date1904")) > 0;
    }
    char *path = g_hash_table_lookup(open->targets, txs_xml_attribute(attributes, "id"));
    if (strcmp(name, "sheet") == 0 && path != NULL) {
        char *sheet = keep(open, txs_xml_attribute(attributes, "name"));
        if (g_hash_table_insert(open->sheet_paths, sheet, path) &&
            strcasestr(txs_xml_attribute(attributes, "state"), "hidden") == NULL) {
            g_ptr_array_add(open->workbook->sheets, sheet);
        }
        xml->stopped = g_hash_table_size(open->sheet_paths) > MAX_SHEETS;
    }
}

static void on_string_start(txs_xml *xml, const char *name, const char **attributes G_GNUC_UNUSED)
{
    opener *open = xml->context;
    if (strcmp(name, "si") == 0) {
        xml->text = g_string_truncate(open->text, 0);
    }
}

static void on_string_end(txs_xml *xml, const char *name)
{
    opener *open = xml->context;
    if (strcmp(name, "si") == 0) {
        GPtrArray *strings = open->workbook->strings;
        g_ptr_array_add(strings, (char *)txs_xml_keep(open->workbook->store, open->text));
        xml->text = NULL;
        xml->stopped = strings->len > TXS_MAX_SHEET_CELLS;
    }
}

/* A day or a year outside the quoted, escaped and bracketed parts of a format code makes a date.
 * Hours, minutes or seconds without one make a duration. */
static txs_cell_style style_of_code(const char *code)
{
    txs_cell_style style = TXS_SHOWS_NUMBER;
    for (; *code != '\0'; code++) {
        if (*code == '[' && code[1 + strspn(code + 1, "hHmMsS")] == ']') {
            return TXS_SHOWS_DURATION;
        }
        if (*code == '"' || *code == '[') {
            code = strchr(code + 1, *code == '"' ? '"' : ']');
        } else if (strchr("\\_*", *code) != NULL) {
            code = code[1] != '\0' ? code + 1 : NULL;
        } else if (strchr("dDyY", *code) != NULL) {
            return TXS_SHOWS_DATE;
        } else if (strchr("hHsS", *code) != NULL) {
            style = TXS_SHOWS_DURATION;
        }
        if (code == NULL) {
            break;
        }
    }
    return style;
}

/* Those above 22 are East Asian and Thai, but for 45 to 47. */
static txs_cell_style builtin_style(const char *id)
{
    if (txs_is_one_of(id, "14 15 16 17 22 27 28 29 30 31 34 35 36 50 51 52 53 54 55 56 57 58 71 72 "
                          "73 74 77 81")) {
        return TXS_SHOWS_DATE;
    }
    return txs_is_one_of(id, "18 19 20 21 32 33 45 46 47 75 76 78 79 80") ? TXS_SHOWS_DURATION
                                                                          : TXS_SHOWS_NUMBER;
}

static void on_style_start(txs_xml *xml, const char *name, const char **attributes)
{
    opener *open = xml->context;
    const char *format = txs_xml_attribute(attributes, "numFmtId");
    open->in_cell_styles |= strcmp(name, "cellXfs") == 0;
    if (strcmp(name, "numFmt") == 0 && g_hash_table_size(open->formats) < MAX_ITEMS) {
        g_hash_table_insert(
            open->formats, keep(open, format),
            GINT_TO_POINTER(style_of_code(txs_xml_attribute(attributes, "formatCode"))));
    } else if (strcmp(name, "xf") == 0 && open->in_cell_styles) {
        void *custom = NULL;
        txs_cell_style style = g_hash_table_lookup_extended(open->formats, format, NULL, &custom)
                                   ? (txs_cell_style)GPOINTER_TO_INT(custom)
                                   : builtin_style(format);
        g_array_append_val(open->workbook->styles, style);
        xml->stopped = open->workbook->styles->len == MAX_ITEMS;
    }
}

static void on_style_end(txs_xml *xml, const char *name)
{
    xml->stopped = strcmp(name, "cellXfs") == 0;
}

static bool parse_part(opener *open, const char *path, txs_xml xml, GError **error)
{
    txs_budget *budget = &open->workbook->budget;
    g_autoptr(GBytes) bytes = txs_zip_read(open->zip, path, budget, error);
    xml.context = open;
    return bytes != NULL &&
           txs_xml_parse(&xml, bytes, budget->file, txs_control_part(budget->control, 0), error);
}

static bool parse_optional_part(opener *open, const char *path, txs_xml xml, GError **error)
{
    return path == NULL || !has_path(open->paths, path) || parse_part(open, path, xml, error);
}

static bool load_sheet(opener *open, char *sheet, GError **error)
{
    txs_workbook *workbook = open->workbook;
    g_bytes_unref(workbook->xml);
    workbook->sheet = sheet;
    workbook->xml = txs_zip_read(open->zip, g_hash_table_lookup(open->sheet_paths, sheet),
                                 &workbook->budget, error);
    return workbook->xml != NULL;
}

typedef struct {
    size_t rows;
    size_t wide_rows;
} probe;

static bool probe_row(void *context, const txs_row *row)
{
    probe *seen = context;
    size_t filled = 0;
    for (size_t i = 0; i < row->count; i++) {
        filled += row->cells[i][0] != '\0';
    }
    seen->wide_rows += filled >= 2;
    return ++seen->rows < PROBED_ROWS && seen->wide_rows < 2;
}

static bool choose_sheet(opener *open, const txs_upload *upload, GError **error)
{
    txs_workbook *workbook = open->workbook;
    if (upload->sheet != NULL) {
        return g_hash_table_contains(open->sheet_paths, upload->sheet)
                   ? load_sheet(open, keep(open, upload->sheet), error)
                   : txs_ask_for_sheet(upload, "unknown_sheet", "has no sheet of that name",
                                       workbook->sheets, error);
    }
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    txs_control silent = txs_control_part(workbook->budget.control, 0);
    for (guint i = 0; i < workbook->sheets->len && (upload->field != NULL || tables->len == 0);
         i++) {
        probe seen = {0};
        if (!load_sheet(open, workbook->sheets->pdata[i], error) ||
            !txs_workbook_scan(workbook, probe_row, &seen, silent, error)) {
            return false;
        }
        if (seen.wide_rows >= 2) {
            g_ptr_array_add(tables, workbook->sheet);
        }
    }
    if (tables->len > 1) {
        return txs_ask_for_sheet(upload, "ambiguous_sheet", "has tables on several sheets", tables,
                                 error);
    }
    if (tables->len == 0) {
        return txs_add_fault(error, (txs_place){.file = upload->name}, "no_table",
                             "%s has no sheet with a header and a row below it.", upload->name);
    }
    return tables->pdata[0] == workbook->sheet || load_sheet(open, tables->pdata[0], error);
}

txs_workbook *txs_workbook_open(GBytes *zip, const GPtrArray *paths, const txs_upload *upload,
                                txs_budget *budget, GError **error)
{
    g_autoptr(txs_workbook) workbook = g_new(txs_workbook, 1);
    *workbook = (txs_workbook){.budget = *budget,
                               .sheets = g_ptr_array_new(),
                               .strings = g_ptr_array_new(),
                               .store = g_string_chunk_new(1 << 16),
                               .styles = g_array_new(FALSE, FALSE, sizeof(txs_cell_style))};
    g_auto(opener) open = {.workbook = workbook,
                           .zip = zip,
                           .paths = paths,
                           .targets = txs_name_table_new(),
                           .sheet_paths = txs_name_table_new(),
                           .formats = txs_name_table_new(),
                           .path = g_strdup("/xl/workbook.xml"),
                           .text = g_string_new(NULL)};
    if (!parse_optional_part(&open, "_rels/.rels", (txs_xml){.start = on_package_relation},
                             error)) {
        return NULL;
    }
    open.folder = g_path_get_dirname(open.path);
    g_autofree char *relations =
        g_strconcat(open.folder + 1, "/_rels", strrchr(open.path, '/'), ".rels", NULL);
    if (!parse_part(&open, relations, (txs_xml){.start = on_relation}, error) ||
        !parse_part(&open, open.path + 1, (txs_xml){.start = on_sheet_list}, error) ||
        !parse_optional_part(&open, open.strings_path,
                             (txs_xml){.start = on_string_start, .end = on_string_end}, error) ||
        !parse_optional_part(&open, open.styles_path,
                             (txs_xml){.start = on_style_start, .end = on_style_end}, error)) {
        return NULL;
    }
    if (g_hash_table_size(open.sheet_paths) > MAX_SHEETS) {
        txs_fail_limit(error, upload->name, MAX_SHEETS, "sheets");
        return NULL;
    }
    if (workbook->strings->len > TXS_MAX_SHEET_CELLS) {
        txs_fail_limit(error, upload->name, TXS_MAX_SHEET_CELLS, "distinct texts");
        return NULL;
    }
    return choose_sheet(&open, upload, error) ? g_steal_pointer(&workbook) : NULL;
}

void txs_workbook_free(txs_workbook *workbook)
{
    g_ptr_array_unref(workbook->sheets);
    g_ptr_array_unref(workbook->strings);
    g_string_chunk_free(workbook->store);
    g_array_unref(workbook->styles);
    g_bytes_unref(workbook->xml);
    g_free(workbook);
}
