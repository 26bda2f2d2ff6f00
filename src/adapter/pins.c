/* One small file for each tool, so that several adapters can share the folder with no lock. */
#include "adapter/pins.h"

#include "base/file.h"
#include "base/text.h"
#include "codec/json.h"
#include "evm/field.h"

static const char *path_of(struct pins pins, struct arena *arena, const char *tool)
{
    return path_join(arena, pins.folder, hash_format(sha256(bytes_from_text(tool))).text + 2);
}

enum status pins_write(struct pins pins, struct arena *arena, const char *tool, struct pin pin, struct error *error)
{
    return json_write_file(path_of(pins, arena, tool),
                           json_make(arena, "{ss ss ss}", "tool", tool, "definition", hash_format(pin.definition).text,
                                     "capsule", hash_format(pin.capsule).text),
                           error);
}

enum status pins_read(struct pins pins, struct arena *arena, const char *tool, struct pin *out, struct error *error)
{
    const char *path = path_of(pins, arena, tool);
    json_t *json;

    *out = (struct pin){0};
    if (!file_exists(path))
        return OK;
    TRY(json_read_file(arena, path, &json, error));
    TRY(field_hash(field_get(field_root(arena, json, path), "definition"), &out->definition, error));
    return field_hash(field_get(field_root(arena, json, path), "capsule"), &out->capsule, error);
}

enum status pins_open(struct arena *arena, const char *state_folder, const char *server, const json_t *tools,
                      struct pins *out, struct error *error)
{
    out->folder = text_format(arena, "%s/adapter/tools/%s", state_folder, server);

    const char *mark = path_join(arena, out->folder, "pinned");
    if (file_exists(mark))
        return OK;
    TRY(folder_create(out->folder, error));
    for (size_t i = 0; i < json_array_size(tools); i++) {
        const json_t *tool = json_array_get(tools, i);

        TRY(pins_write(*out, arena, json_string_value(json_object_get(tool, "name")),
                       (struct pin){.definition = json_digest(arena, tool)}, error));
    }
    return file_write(mark, (struct bytes){0}, error);
}
