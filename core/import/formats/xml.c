#include "core/import/formats/xml.h"

#include <expat.h>
#include <string.h>

enum {
    MAX_DEPTH = 64,
    CHUNK_BYTES = 1 << 16,
    MAX_TOKEN_BYTES = 1 << 20,
};

typedef struct {
    txs_xml *xml;
    XML_Parser parser;
    const char *refusal;
    int depth;
    bool in_text;
    bool in_hint;
} reader;

static const char *without_prefix(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon != NULL ? colon + 1 : name;
}

static void refuse(reader *state, const char *reason)
{
    state->refusal = reason;
    XML_StopParser(state->parser, XML_FALSE);
}

static bool running(const reader *state)
{
    return !state->xml->stopped && state->refusal == NULL;
}

static void on_start(void *data, const char *qualified, const char **attributes)
{
    reader *state = data;
    const char *name = without_prefix(qualified);
    state->in_text = (name[0] == 't' || name[0] == 'v') && name[1] == '\0';
    state->in_hint |= strcmp(name, "rPh") == 0;
    if (++state->depth > MAX_DEPTH) {
        refuse(state, "its XML is nested too deeply");
    } else if (running(state)) {
        state->xml->start(state->xml, name, attributes);
    }
}

static void on_end(void *data, const char *qualified)
{
    reader *state = data;
    const char *name = without_prefix(qualified);
    state->depth--;
    state->in_text = false;
    state->in_hint &= strcmp(name, "rPh") != 0;
    if (running(state) && state->xml->end != NULL) {
        state->xml->end(state->xml, name);
    }
}

static void on_text(void *data, const char *text, int length)
{
    reader *state = data;
    if (state->in_text && !state->in_hint && state->xml->text != NULL && running(state)) {
        g_string_append_len(state->xml->text, text, length);
        if (state->xml->text->len > TXS_MAX_CELL_BYTES) {
            refuse(state, "a cell is longer than any spreadsheet allows");
        }
    }
}

static void on_doctype(void *data, const char *name G_GNUC_UNUSED, const char *system G_GNUC_UNUSED,
                       const char *public G_GNUC_UNUSED, int has_subset G_GNUC_UNUSED)
{
    refuse(data, "its XML declares a DOCTYPE");
}

bool txs_xml_parse(txs_xml *xml, GBytes *bytes, const char *file, txs_control control,
                   GError **error)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    reader state = {.xml = xml, .parser = XML_ParserCreate(NULL)};
    XML_SetUserData(state.parser, &state);
    XML_SetElementHandler(state.parser, on_start, on_end);
    XML_SetCharacterDataHandler(state.parser, on_text);
    XML_SetStartDoctypeDeclHandler(state.parser, on_doctype);
    bool valid = true;
    for (size_t start = 0; start < size && valid && !xml->stopped; start += CHUNK_BYTES) {
        size_t length = MIN(size - start, CHUNK_BYTES);
        valid = XML_Parse(state.parser, data + start, (int)length, start + length == size) ==
                XML_STATUS_OK;
        /* expat reads an unfinished tag again with each chunk. */
        if (valid && (XML_Index)start - XML_GetCurrentByteIndex(state.parser) > MAX_TOKEN_BYTES) {
            state.refusal = "an XML tag is too long";
            valid = false;
        }
        if (!valid && !xml->stopped) {
            txs_fail_damaged(error, file,
                             state.refusal != NULL
                                 ? state.refusal
                                 : XML_ErrorString(XML_GetErrorCode(state.parser)));
        }
        valid = (valid || xml->stopped) && txs_control_check(control, error);
        txs_control_advance(control, (double)length / (double)size);
    }
    XML_ParserFree(state.parser);
    return valid;
}

const char *txs_xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes != NULL; attributes += 2) {
        if (strcmp(without_prefix(attributes[0]), name) == 0) {
            return attributes[1];
        }
    }
    return "";
}

const char *txs_xml_keep(GStringChunk *store, GString *text)
{
    char *out = text->str;
    for (const char *in = text->str; *in != '\0';) {
        bool escape = in[0] == '_' && strncmp(in, "_x00", 4) == 0 && in[4] >= '0' && in[4] <= '7' &&
                      g_ascii_isxdigit(in[5]) && in[6] == '_' && (in[4] != '0' || in[5] != '0');
        if (escape) {
            *out++ = (char)(g_ascii_xdigit_value(in[4]) * 16 + g_ascii_xdigit_value(in[5]));
            in += strlen("_x000D_");
        } else {
            *out++ = *in++;
        }
    }
    const char *start = text->str;
    size_t length = (size_t)(out - start);
    txs_trim(&start, &length);
    return length > 0 ? g_string_chunk_insert_len(store, start, (gssize)length) : "";
}
