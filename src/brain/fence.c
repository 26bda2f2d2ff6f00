#include "brain/fence.h"

#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "brain/api.h"
#include "codec/document.h"
#include "crypto/hash.h"

enum { MARK_DIGITS = 24, JOB_PASSAGES_MAX = 5 };

#define TOKENS_NOTE                                                                                                    \
    "The %s above holds control tokens of a language model. So that they are only text, the sign " FENCE_TOKEN_BREAK   \
    " was put\nafter the first character of each. Its author did not write that sign: read and quote them without it."

/* Besides those of the form <|name|>. The last starts each of DeepSeek's, whose bars are full-width. */
static const char *const CONTROL_TOKENS[] = {"[INST]", "[/INST]", "<start_of_turn>", "<end_of_turn>", "<\uff5c", NULL};

struct passage {
    const char *label;
    const char *text; /* or NULL, if it is left out */
    const char *note; /* ours, about the text; or NULL */
};

struct layout {
    struct arena *arena;
    size_t bytes_max;
    struct passage *items;
    size_t count;
    const char *omission;
    size_t longest_bytes;
};

static bool starts_with_control_token(const char *text)
{
    if (text_starts_with(text, "<|")) {
        size_t length = strspn(text + 2, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
        const char *after = text + 2 + length;

        return length > 0 && (text_starts_with(after, "|>") || *after == '>');
    }
    for (const char *const *token = CONTROL_TOKENS; *token != NULL; token++) {
        if (text_starts_with(text, *token))
            return true;
    }
    return false;
}

static const char *with_tokens_broken(struct arena *arena, const char *text)
{
    struct buffer buffer = {.arena = arena};
    const char *rest = text;

    for (const char *at = strpbrk(text, "<["); at != NULL; at = strpbrk(at + 1, "<[")) {
        if (starts_with_control_token(at)) {
            buffer_append(&buffer, (struct bytes){(const uint8_t *)rest, (size_t)(at + 1 - rest)});
            buffer_append(&buffer, bytes_from_text(FENCE_TOKEN_BREAK));
            rest = at + 1;
        }
    }
    buffer_append(&buffer, bytes_from_text(rest));
    return buffer_text(&buffer);
}

static void leave_out(struct layout *layout, const char *name, const char *fault)
{
    layout->omission = text_format(layout->arena, "the %s is %s", name, fault);
    layout->items[layout->count++].note =
        text_format(layout->arena, "You are shown none of the %s, because it is %s.", name, fault);
}

static void leave_out_for_length(struct layout *layout, const char *name)
{
    leave_out(layout, name,
              text_format(layout->arena, "over the %s that there is room for", text_size(layout->bytes_max).text));
}

static void add_text(struct layout *layout, const char *label, const char *name, const char *text)
{
    size_t length = strlen(text);

    if (length > layout->bytes_max) {
        leave_out_for_length(layout, name);
        return;
    }
    if (length > layout->longest_bytes)
        layout->longest_bytes = length;

    struct passage *passage = &layout->items[layout->count++];
    *passage = (struct passage){.label = label, .text = with_tokens_broken(layout->arena, text)};
    if (strlen(passage->text) != length)
        passage->note = text_format(layout->arena, TOKENS_NOTE, name);
}

static enum status add_file(struct layout *layout, const char *label, const char *name, const char *path,
                            struct error *error)
{
    struct bytes contents;
    const char *text;
    enum status status = file_read(layout->arena, path, layout->bytes_max, &contents, error);

    if (status == ERR_TOO_LARGE) {
        leave_out_for_length(layout, name);
        return OK;
    }
    TRY(status);
    /* Decoding changes line ends, which may be what is judged, so it is only for UTF-16. */
    if (text_is_valid(contents))
        add_text(layout, label, name, text_from_bytes(layout->arena, contents));
    else if (document_decode(layout->arena, contents, &text, error) == OK)
        add_text(layout, label, name, text);
    else
        leave_out(layout, name,
                  text_format(layout->arena, "not text, but %s of binary data", text_size(contents.length).text));
    return OK;
}

static const char *enclose(const struct layout *layout, const char *mark)
{
    struct buffer buffer = {.arena = layout->arena};

    for (size_t i = 0; i < layout->count; i++) {
        struct passage item = layout->items[i];

        if (item.text != NULL)
            buffer_format(&buffer, "<<<BEGIN %s %s>>>\n%s\n<<<END %s %s>>>\n\n", item.label, mark, item.text,
                          item.label, mark);
        if (item.note != NULL)
            buffer_format(&buffer, "%s\n\n", item.note);
    }
    return buffer_text(&buffer);
}

static struct fenced seal(const struct layout *layout)
{
    struct hash_text digest = hash_format(sha256(bytes_from_text(enclose(layout, ""))));
    const char *mark = text_format(layout->arena, "%.*s", MARK_DIGITS, digest.text + strlen("0x"));

    return (struct fenced){mark, enclose(layout, mark), layout->omission, layout->longest_bytes};
}

struct fenced fence_exhibits(struct arena *arena, const struct exhibit *exhibits, size_t count, size_t bytes_max)
{
    struct layout layout = {.arena = arena, .bytes_max = bytes_max, .items = ARENA_NEW(arena, struct passage, count)};

    for (size_t i = 0; i < count; i++) {
        char *label = text_format(arena, "%s", exhibits[i].name);

        for (char *at = label; *at != '\0'; at++)
            *at = (char)toupper((unsigned char)*at);
        add_text(&layout, label, exhibits[i].name, text_from_bytes(arena, bytes_from_text(exhibits[i].text)));
    }
    return seal(&layout);
}

enum status fence_job(struct arena *arena, const struct brain_task *task, size_t bytes_max, struct fenced *out,
                      struct error *error)
{
    struct field spec = field_get(field_root(arena, task->job, ""), "spec");
    struct layout layout = {
        .arena = arena, .bytes_max = bytes_max, .items = ARENA_NEW(arena, struct passage, JOB_PASSAGES_MAX)};
    const char *criteria = api_text(spec, "criteria");

    add_text(&layout, "TASK", "task", api_text(spec, "task"));
    if (criteria[0] != '\0')
        add_text(&layout, "CRITERIA", "text of the criteria", criteria);
    if (task->input_path != NULL) {
        add_text(&layout, "INPUT NAME", "input's name", api_text(field_get(spec, "input"), "name"));
        TRY(add_file(&layout, "INPUT", "input", task->input_path, error));
    }
    if (task->deliverable_path != NULL)
        TRY(add_file(&layout, "DELIVERABLE", "deliverable", task->deliverable_path, error));
    *out = seal(&layout);
    return OK;
}
