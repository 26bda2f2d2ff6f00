#include "wallet/passes.h"

#include "base/text.h"

const char *passes_issue(struct passes *passes, struct arena *arena, enum pass_kind kind, int64_t now_s,
                         int64_t *out_ends_s)
{
    const char *token = text_format(arena, "%s", hash_format(hash_random()).text + 2);
    struct pass *first_to_end = &passes->at[0];

    *out_ends_s = now_s + (kind == PASS_CODE ? SIGN_IN_CODE_LIFE_S : PASS_LIFE_S);
    INVARIANT(pthread_mutex_lock(&passes->lock) == 0);
    for (size_t i = 1; i < PASSES_MAX; i++) {
        if (passes->at[i].ends_s < first_to_end->ends_s)
            first_to_end = &passes->at[i];
    }
    *first_to_end = (struct pass){kind, sha256(bytes_from_text(token)), *out_ends_s};
    INVARIANT(pthread_mutex_unlock(&passes->lock) == 0);
    return token;
}

static bool find(struct passes *passes, enum pass_kind kind, const char *token, int64_t now_s, bool ends_it)
{
    bool is_found = false;

    if (token == NULL)
        return false;

    struct hash hash = sha256(bytes_from_text(token));
    INVARIANT(pthread_mutex_lock(&passes->lock) == 0);
    for (size_t i = 0; i < PASSES_MAX && !is_found; i++) {
        struct pass *pass = &passes->at[i];

        is_found = pass->kind == kind && now_s < pass->ends_s && hash_equal(pass->hash, hash);
        if (is_found && ends_it)
            *pass = (struct pass){0};
    }
    INVARIANT(pthread_mutex_unlock(&passes->lock) == 0);
    return is_found;
}

bool passes_have(struct passes *passes, enum pass_kind kind, const char *token, int64_t now_s)
{
    return find(passes, kind, token, now_s, false);
}

bool passes_take(struct passes *passes, enum pass_kind kind, const char *token, int64_t now_s)
{
    return find(passes, kind, token, now_s, true);
}
