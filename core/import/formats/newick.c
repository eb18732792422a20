#include "core/import/formats/newick.h"

#include <math.h>
#include <string.h>

enum {
    NODES_BETWEEN_CHECKS = 1 << 16
};

typedef struct {
    txs_phylogeny *tree;
    const char *start;
    const char *at;
    const char *end;
    GString *word;
    GError **error;
} parser;

/* The next character that is neither a space nor in a comment; 0 at the end. */
static char peek(parser *input)
{
    for (; input->at < input->end; input->at++) {
        const char *close =
            *input->at == '[' ? memchr(input->at, ']', (size_t)(input->end - input->at)) : NULL;
        if (close != NULL) {
            input->at = close;
        } else if (!g_ascii_isspace(*input->at)) {
            return *input->at;
        }
    }
    return '\0';
}

static bool take(parser *input, char wanted)
{
    bool found = peek(input) == wanted;
    input->at += found;
    return found;
}

static bool refuse(const parser *input, const char *problem)
{
    const char *name = input->tree->name;
    if (input->at == input->end) {
        return txs_fail_damaged(input->error, name, "it ends inside the tree");
    }
    return txs_add_fault(input->error, (txs_place){.file = name}, "not_a_tree",
                         "%s is not a tree in the Newick format: at character %ld, %s.", name,
                         g_utf8_strlen(input->start, input->at - input->start) + 1, problem);
}

/* Reads a label or a number, which may be empty, into `word`. */
static bool take_word(parser *input)
{
    GString *word = g_string_truncate(input->word, 0);
    char quote = peek(input);
    if (quote != '\'' && quote != '"') {
        const char *first = input->at;
        while (input->at < input->end && strchr("(),:;[", *input->at) == NULL) {
            input->at++;
        }
        for (; first < input->at && word->len <= TXS_MAX_CELL_BYTES; first++) {
            if (*first != '\n' && *first != '\r') { /* some programs wrap their lines anywhere */
                g_string_append_c(word, *first);
            }
        }
    }
    /* A quote inside quotes is written twice. */
    while ((quote == '\'' || quote == '"') && input->at < input->end && *input->at == quote) {
        const char *close = memchr(input->at + 1, quote, (size_t)(input->end - input->at - 1));
        if (close == NULL) {
            return refuse(input, "a quote is never closed");
        }
        const char *first = input->at + (input->at[-1] != quote);
        g_string_append_len(word, first, MIN(close - first, (gssize)TXS_MAX_CELL_BYTES + 1));
        input->at = close + 1;
    }
    if (word->len > TXS_MAX_CELL_BYTES) {
        return txs_fail_limit(input->error, input->tree->name, TXS_MAX_CELL_BYTES,
                              "bytes in one label");
    }
    g_strstrip(word->str);
    return true;
}

static bool take_length(parser *input, uint32_t node)
{
    if (!take(input, ':')) {
        return true;
    }
    if (!take_word(input)) {
        return false;
    }
    double length = txs_parse_number(input->word->str, TXS_MARK_PLAIN);
    g_array_index(input->tree->lengths, double, node) = length;
    return fabs(length) < 1e100 || txs_is_missing(input->word->str) ||
           refuse(input, "a branch's length is no number");
}

/* Goes down to the next tip, and reads it. `open` is the node whose children are being read. */
static bool take_tip(parser *input, uint32_t *open, size_t *depth)
{
    txs_phylogeny *tree = input->tree;
    while (take(input, '(')) {
        if (++*depth > TXS_MAX_TREE_DEPTH) {
            return txs_fail_limit(input->error, tree->name, TXS_MAX_TREE_DEPTH,
                                  "levels of nesting");
        }
        if (!txs_phylogeny_add(tree, *open, NAN, input->error)) {
            return false;
        }
        *open = tree->parents->len - 1;
    }
    if (!txs_phylogeny_add(tree, *open, NAN, input->error) || !take_word(input)) {
        return false;
    }
    txs_phylogeny_name_tip(tree, input->word->str);
    return take_length(input, tree->parents->len - 1);
}

bool txs_read_newick(txs_phylogeny *tree, GBytes *text, txs_control control, GError **error)
{
    size_t size = 0;
    const char *start = g_bytes_get_data(text, &size);
    g_autoptr(GString) word = g_string_new(NULL);
    parser input = {tree, start, start, size > 0 ? start + size : start, word, error};
    if (peek(&input) != '(') {
        return txs_add_fault(error, (txs_place){.file = tree->name}, "not_a_tree",
                             "%s is not a tree in the Newick format, which starts with a bracket. "
                             "Save a NEXUS or phyloXML tree as Newick.",
                             tree->name);
    }
    uint32_t open = 0;
    size_t depth = 0;
    do {
        if (!take_tip(&input, &open, &depth) ||
            (tree->tips->len % NODES_BETWEEN_CHECKS == 0 && !txs_control_check(control, error))) {
            return false;
        }
        for (; depth > 0 && take(&input, ')'); depth--) {
            if (!take_word(&input) || !take_length(&input, open)) {
                return false;
            }
            open = g_array_index(tree->parents, uint32_t, open);
        }
    } while (depth > 0 && take(&input, ','));
    if (depth > 0) {
        return refuse(&input, "a comma or a closing bracket is missing");
    }
    bool ended = take(&input, ';');
    return peek(&input) == '\0' ||
           refuse(&input, ended ? "a second tree begins, and a study has only one"
                                : "more follows the last closing bracket");
}

bool txs_is_newick(GBytes *text)
{
    size_t size = 0;
    const char *start = g_bytes_get_data(text, &size);
    txs_trim(&start, &size);
    return size > 0 && start[size - 1] == ';' &&
           peek(&(parser){.at = start, .end = start + size}) == '(';
}
