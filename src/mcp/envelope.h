/* Finds the id of a request that cannot be parsed, since a client takes no notice of an error without one.
 * It keeps only the outermost object, with null in place of each list or object within, so the text can be of any size.
 */
#ifndef TALLYROD_MCP_ENVELOPE_H
#define TALLYROD_MCP_ENVELOPE_H

#include <jansson.h>
#include <stdbool.h>

#include "base/bytes.h"

enum { ENVELOPE_BYTES_MAX = 1024 };

/* `struct envelope envelope = {0};` is ready to use. */
struct envelope {
    uint8_t text[ENVELOPE_BYTES_MAX];
    size_t length;
    int64_t depth;
    bool is_in_string;
    bool is_escaped;
};

/* The next piece of the message, cut anywhere. */
void envelope_feed(struct envelope *envelope, struct bytes piece);
/* Of a request, or else of a reply. NULL if it is the other, or the fault is in the outermost object itself. */
json_t *envelope_find_id(const struct envelope *envelope, struct arena *arena, bool of_request);

#endif
