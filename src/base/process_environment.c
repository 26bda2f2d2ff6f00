#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "base/text.h"

static const char *const ALWAYS_PASSED[] = {"PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", NULL};

static const char **pass_variables(struct arena *arena, const char *const *names, const char *withheld,
                                   const char **next)
{
    for (; *names != NULL; names++) {
        const char *value = getenv(*names);

        if (value != NULL && !text_starts_with(*names, "TALLYROD_") &&
            (withheld == NULL || strstr(value, withheld) == NULL))
            *next++ = text_format(arena, "%s=%s", *names, value);
    }
    return next;
}

const char *const *process_environment(struct arena *arena, const char *const *passed, const char *withheld,
                                       const char *const *own)
{
    size_t room = COUNT_OF(ALWAYS_PASSED);

    for (const char *const *name = passed; *name != NULL; name++)
        room++;
    for (const char *const *pair = own; *pair != NULL; pair += 2)
        room++;

    const char **entries = ARENA_NEW(arena, const char *, room);
    const char **next =
        pass_variables(arena, passed, withheld, pass_variables(arena, ALWAYS_PASSED, withheld, entries));
    for (const char *const *pair = own; *pair != NULL; pair += 2) {
        if (pair[1] != NULL)
            *next++ = text_format(arena, "%s=%s", pair[0], pair[1]);
    }
    return entries;
}
