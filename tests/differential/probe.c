/* Lets the differential tests call our C. Each line of standard input is a JSON request that names an `operation`,
 * and gets one line in reply: the results, or {"error": CODE, "detail": TEXT, "hint": TEXT}. */
#include "probe.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "codec/hex.h"
#include "codec/json.h"

void reply_text(json_t *reply, const char *key, const char *text)
{
    INVARIANT(json_object_set_new(reply, key, json_string(text)) == 0);
}

void reply_hex(json_t *reply, const char *key, struct bytes bytes)
{
    struct arena arena = {0};

    reply_text(reply, key, hex_encode(&arena, bytes));
    arena_reset(&arena);
}

static enum status answer(struct arena *arena, const char *line, json_t *reply, struct error *error)
{
    const struct operation *const lists[] = {abi_operations,   number_operations,   signing_operations,
                                             store_operations, evidence_operations, stellar_operations};
    const char *name;
    json_t *json;

    TRY(json_parse(arena, bytes_from_text(line), &json, error));
    struct field request = field_root(arena, json, "");
    TRY(field_text(field_get(request, "operation"), &name, error));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct operation *operation = lists[i]; operation->name != NULL; operation++)
            if (text_equal(operation->name, name))
                return operation->answer(request, reply, error);
    return FAIL(error, ERR_INPUT, "UNKNOWN_OPERATION", "there is no operation \"%s\"", name);
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;

    while (getline(&line, &capacity, stdin) > 0) {
        struct arena arena = {0};
        struct error error;
        json_t *reply = json_make(&arena, "{}");

        if (answer(&arena, line, reply, &error) != OK)
            reply =
                json_make(&arena, "{s:s, s:s, s:s}", "error", error.code, "detail", error.detail, "hint", error.hint);
        INVARIANT(puts(json_compact(&arena, reply)) >= 0);
        arena_reset(&arena);
    }
    free(line);
    return 0;
}
