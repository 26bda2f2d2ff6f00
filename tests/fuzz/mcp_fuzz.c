/* Any bytes get one verdict, and a reply is one line of JSON that carries the request's id. */
#include <string.h>

#include "codec/json.h"
#include "mcp/mcp.h"
#include "mcp/protocol.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    struct arena arena = {0};
    struct toolbox toolbox = market_toolbox(NULL);
    struct message message;
    struct verdict verdict = message_read(&arena, &toolbox, (struct bytes){input, length}, &message);

    if (verdict.reply == NULL)
        verdict = message_judge(&message);

    int outcomes = (verdict.reply != NULL) + (verdict.tool != NULL) + (verdict.cancelled_id != NULL);
    INVARIANT(message.id != NULL ? outcomes == 1 && verdict.cancelled_id == NULL
                                 : outcomes <= 1 && verdict.tool == NULL);
    if (verdict.reply != NULL) {
        INVARIANT(strchr(json_compact(&arena, verdict.reply), '\n') == NULL);
        INVARIANT(json_object_get(verdict.reply, "id") == message.id);
    }
    arena_reset(&arena);
    return 0;
}
