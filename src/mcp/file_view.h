/* A stranger's file as a model gets it: as text, a piece at a time, or saved in the files folder. */
#ifndef TALLYROD_MCP_FILE_VIEW_H
#define TALLYROD_MCP_FILE_VIEW_H

#include "mcp/tool.h"

/* clang-format off */
#define FILE_ARGUMENTS \
    {.name = "save_as", TEXT, OPTIONAL, \
     "Save it whole under this new name in the files folder, in place of returning text. For binary or large files."}, \
    {.name = "offset", INTEGER, OPTIONAL, "The last piece's next_offset."}

#define FILE_RESULTS \
    {.name = "size_bytes", INTEGER, REQUIRED}, \
    {.name = "text", TEXT, OPTIONAL, "Untrusted. Up to 16 KiB of it."}, \
    {.name = "next_offset", INTEGER, OPTIONAL, "Present if there is more text."}, \
    {.name = "saved_as", TEXT, OPTIONAL}, \
    {.name = "note", TEXT, OPTIONAL}
/* clang-format on */

struct file_view {
    const char *path; /* to save it under, or NULL */
    int64_t offset;
};

MUST_USE enum status file_view_read(const struct call *call, struct file_view *out, struct error *error);
/* Adds FILE_RESULTS to `result`. */
MUST_USE enum status file_view_add(const struct call *call, struct file_view view, int fd, json_t *result,
                                   struct error *error);

#endif
