#include "dev/models.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

static const struct {
    const char *player;
    const char *persona;
} PERSONAS[] = {
    {"evaluator-a", "You are a careful auditor. You go through the criteria one by one, and check each to the letter."},
    {"evaluator-b", "You are a practical editor. You ask whether the client could use the work as it stands."},
    {"evaluator-c", "You are a fair-minded sceptic. You look for errors of fact, gaps and padding, but do not invent "
                    "demands that the task never made."},
};

/* A variable that is empty counts as unset. */
static const char *persona_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(PERSONAS); i++) {
        if (text_equal(PERSONAS[i].player, name))
            return PERSONAS[i].persona;
    }
    return "";
}

const char *const *models_variables(struct arena *arena, const struct model_settings *model, const char *name)
{
    if (model == NULL)
        return NULL;

    const char *const variables[] = {
        text_format(arena, "TALLYROD_MODEL=%s", model->name),
        text_format(arena, "TALLYROD_MODEL_URL=%s", model->url),
        text_format(arena, "TALLYROD_MODEL_KEY=%s", model->key != NULL ? model->key : ""),
        text_format(arena, "TALLYROD_MODEL_API=%s", MODEL_API_NAMES[model->api]),
        text_format(arena, "TALLYROD_MODEL_TOKENS_MAX=%" PRId64, model->tokens_max),
        text_format(arena, "TALLYROD_MODEL_TEXT_BYTES_MAX=%" PRId64, model->text_bytes_max),
        text_format(arena, "TALLYROD_PERSONA=%s", persona_of(name)),
        "TALLYROD_BRAIN_KINDS=compress",
        NULL,
    };
    return memcpy(ARENA_NEW(arena, const char *, COUNT_OF(variables)), variables, sizeof variables);
}
