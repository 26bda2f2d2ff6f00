#include "http/problem.h"

#include "codec/json.h"

/* A status is sent as the first row that has it. */
static const struct meaning {
    unsigned status_code;
    enum status status;
    const char *title;
} meanings[] = {
    {400, ERR_INPUT, "Bad Request"},
    {401, ERR_UNAUTHORIZED, "Unauthorized"},
    {403, ERR_DENIED, "Forbidden"},
    {404, ERR_NOT_FOUND, "Not Found"},
    {405, ERR_INPUT, "Method Not Allowed"},
    {409, ERR_CONFLICT, "Conflict"},
    {410, ERR_NOT_FOUND, "Gone"},
    {413, ERR_TOO_LARGE, "Content Too Large"},
    {422, ERR_REVERTED, "Unprocessable Content"},
    {423, ERR_PENDING, "Locked"},
    {431, ERR_TOO_LARGE, "Request Header Fields Too Large"},
    {500, ERR_SYSTEM, "Internal Server Error"},
    {502, ERR_REMOTE, "Bad Gateway"},
    {504, ERR_UNREACHABLE, "Gateway Timeout"},
    {503, ERR_UNREACHABLE, "Service Unavailable"},
    {429, ERR_UNREACHABLE, "Too Many Requests"},
};

unsigned http_status_code_of(enum status status)
{
    /* It is the server that is stopping. Its client, which is not, finds the service unreachable. */
    if (status == ERR_STOPPED)
        return 503;
    for (size_t i = 0; i < COUNT_OF(meanings); i++) {
        if (meanings[i].status == status)
            return meanings[i].status_code;
    }
    UNREACHABLE();
}

static const struct meaning *meaning_of(unsigned status_code)
{
    for (size_t i = 0; i < COUNT_OF(meanings); i++) {
        if (meanings[i].status_code == status_code)
            return &meanings[i];
    }
    return NULL;
}

json_t *http_problem_write(struct arena *arena, unsigned status_code, const struct error *error)
{
    const struct meaning *meaning = meaning_of(status_code);

    INVARIANT(meaning != NULL);
    return json_make(arena, "{s:i, s:s, s:s, s:s, s:s}", "status", (int)status_code, "title", meaning->title, "code",
                     error->code, "detail", error->detail, "hint", error->hint);
}

bool http_problem_read(struct arena *arena, unsigned status_code, struct bytes body, struct error *out)
{
    const struct meaning *meaning = meaning_of(status_code);
    struct error ignored;
    json_t *problem = NULL;
    json_int_t stated_code = 0;
    const char *code = NULL;
    const char *detail = NULL;
    const char *hint = "";

    if (meaning == NULL || json_parse(arena, body, &problem, &ignored) != OK ||
        json_unpack(problem, "{s:I, s:s, s:s, s?s}", "status", &stated_code, "code", &code, "detail", &detail, "hint",
                    &hint) != 0 ||
        stated_code != status_code)
        return false;
    error_set(out, meaning->status, code, "%s", detail);
    error_set_hint(out, "%s", hint);
    return true;
}
