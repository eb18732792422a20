#include "tests/core/import/files.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

GBytes *txs_test_text(const char *text)
{
    return g_bytes_new(text, strlen(text));
}

static la_ssize_t append(struct archive *writer G_GNUC_UNUSED, void *out, const void *data,
                         size_t length)
{
    g_byte_array_append(out, data, (guint)length);
    return (la_ssize_t)length;
}

static GBytes *write_archive(struct archive *writer, const char *const *paths,
                             GBytes *const *contents)
{
    GByteArray *out = g_byte_array_new();
    archive_write_set_bytes_in_last_block(writer, 1);
    archive_write_open(writer, out, NULL, append, NULL);
    for (size_t i = 0; paths[i] != NULL; i++) {
        struct archive_entry *entry = archive_entry_new();
        size_t size = g_bytes_get_size(contents[i]);
        archive_entry_set_pathname(entry, paths[i]);
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_entry_set_size(entry, (la_int64_t)size);
        archive_write_header(writer, entry);
        archive_write_data(writer, g_bytes_get_data(contents[i], NULL), size);
        archive_entry_free(entry);
    }
    archive_write_free(writer);
    return g_byte_array_free_to_bytes(out);
}

GBytes *txs_test_gzip(GBytes *content)
{
    struct archive *writer = archive_write_new();
    archive_write_add_filter_gzip(writer);
    archive_write_set_format_raw(writer);
    return write_archive(writer, (const char *const[]){"data", NULL}, &content);
}

GBytes *txs_test_zip(const char *const *paths, GBytes *const *contents, bool deflate)
{
    struct archive *writer = archive_write_new();
    archive_write_set_format_zip(writer);
    archive_write_set_format_option(writer, "zip", "compression", deflate ? "deflate" : "store");
    return write_archive(writer, paths, contents);
}

static void add_part(GPtrArray *paths, GPtrArray *contents, const char *path, const char *xml)
{
    g_ptr_array_add(paths, g_strdup(path));
    g_ptr_array_add(contents, txs_test_text(xml));
}

GBytes *txs_test_workbook(const char *const *sheets, bool from_1904)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GString) book = g_string_new(NULL);
    g_string_printf(book, "<workbook xmlns:r='r'><workbookPr date1904='%d'/><sheets>", from_1904);
    g_autoptr(GString) relations = g_string_new(
        "<Relationships><Relationship Id='a' Type='x/styles' Target='styles.xml'/>"
        "<Relationship Id='b' Type='x/sharedStrings' Target='/xl/sharedStrings.xml'/>");
    for (int i = 1; sheets[i - 1] != NULL; i++) {
        g_autofree char *path = g_strdup_printf("xl/worksheets/part%d.xml", i);
        g_autofree char *xml =
            g_strconcat("<worksheet><sheetData>", sheets[i - 1], "</sheetData></worksheet>", NULL);
        add_part(paths, contents, path, xml);
        g_string_append_printf(book, "<sheet name='Sheet%d' r:id='s%d'/>", i, i);
        g_string_append_printf(relations, "<Relationship Id='s%d' Type='x/worksheet' Target='%s'/>",
                               i, path + strlen("xl/"));
    }
    add_part(paths, contents, "_rels/.rels",
             "<Relationships><Relationship Type='x/officeDocument' "
             "Target='xl/book2.xml'/></Relationships>");
    add_part(paths, contents, "xl/book2.xml", g_string_append(book, "</sheets></workbook>")->str);
    add_part(paths, contents, "xl/_rels/book2.xml.rels",
             g_string_append(relations, "</Relationships>")->str);
    add_part(paths, contents, "xl/styles.xml",
             "<styleSheet><numFmts><numFmt numFmtId='164' formatCode='dd/mm/yyyy hh:mm'/>"
             "<numFmt numFmtId='165' formatCode='[Red]0 \"days\"'/>"
             "<numFmt numFmtId='166' formatCode='[h]:mm'/></numFmts>"
             "<cellStyleXfs><xf numFmtId='14'/></cellStyleXfs><cellXfs><xf numFmtId='0'/>"
             "<xf numFmtId='55'/><xf numFmtId='164'/><xf numFmtId='165'/><xf numFmtId='20'/>"
             "<xf numFmtId='166'/></cellXfs></styleSheet>");
    add_part(paths, contents, "xl/sharedStrings.xml",
             "<sst><si><t>sample</t></si><si><r><t>sub</t></r><r><t>ject</t></r>"
             "<rPh><t>hint</t></rPh></si></sst>");
    g_ptr_array_add(paths, NULL);
    return txs_test_zip((const char *const *)paths->pdata, (GBytes **)contents->pdata, true);
}

char *txs_test_sheet_xml(const char *csv)
{
    GString *xml = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(csv, "\n", -1);
    for (int row = 0; lines[row] != NULL; row++) {
        g_auto(GStrv) cells = g_strsplit(lines[row], ",", -1);
        g_string_append_printf(xml, "<row r='%d'>", row + 1);
        for (int column = 0; cells[column] != NULL; column++) {
            const char *cell = cells[column];
            bool number = cell[strspn(cell, "0123456789.-")] == '\0';
            if (*cell != '\0') {
                g_string_append_printf(xml,
                                       number ? "<c r='%c%d'><v>%s</v></c>"
                                              : "<c r='%c%d' t='inlineStr'><is><t>%s</t></is></c>",
                                       'A' + column, row + 1, cell);
            }
        }
        g_string_append(xml, "</row>");
    }
    return g_string_free(xml, FALSE);
}
