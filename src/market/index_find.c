/* Finding jobs. Each query walks, from the newest, the index that is likely to hold the fewest jobs, and tests the rest
 * of the filter on each. So a page costs the same however many jobs there are, unless few of those pass. */
#include "market/index_parts.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "market/flows.h"

#define PASSES                                                                                                         \
    " AND id < $1 AND ($3 = 0 OR status = $3) AND ($4 = 0 OR due_s <= $4)"                                             \
    " AND ($5 IS NULL OR client = $5) AND ($6 IS NULL OR provider = $6)"                                               \
    " AND ($7 IS NULL OR EXISTS (SELECT 1 FROM seats WHERE member = $7 AND job = id))"                                 \
    " AND ($8 IS NULL OR kind = $8) AND reward >= $9 AND ($10 = 0 OR kind IS NOT NULL)"                                \
    " AND ($15 IS NULL OR instr($15, client) > 0 OR instr($15, provider) > 0)"                                         \
    " AND ($11 = '' OR EXISTS (SELECT 1 FROM job_texts WHERE job_texts.job = id AND instr(folded, $11) > 0"            \
    "     AND instr(folded, $12) > 0 AND instr(folded, $13) > 0 AND instr(folded, $14) > 0))"
#define JOBS_WHERE(leading) "SELECT id FROM jobs WHERE " leading PASSES " ORDER BY id DESC LIMIT $2"

/* Jobs that have ended pile up, and the others do not. */
static const char *query_for(const struct job_filter *filter)
{
    if (filter->due_by_s != 0)
        return JOBS_WHERE("due_s IS NOT NULL");
    if (filter->status != JOB_NONE && filter->status < JOB_COMPLETED)
        return JOBS_WHERE("status = $3");
    if (!address_is_zero(filter->client))
        return JOBS_WHERE("client = $5");
    if (!address_is_zero(filter->provider))
        return JOBS_WHERE("provider = $6");
    if (!address_is_zero(filter->evaluator))
        return "SELECT id FROM seats AS seat JOIN jobs ON id = seat.job WHERE seat.member = $7 AND seat.job < $1" PASSES
               " ORDER BY seat.job DESC LIMIT $2";
    if (filter->kind != NULL)
        return JOBS_WHERE("kind = $8");
    return filter->status != JOB_NONE ? JOBS_WHERE("status = $3") : JOBS_WHERE("TRUE");
}

char *index_fold(struct arena *arena, const char *text)
{
    char *folded = text_from_bytes(arena, (struct bytes){(const uint8_t *)text, strnlen(text, SEARCHED_BYTES_MAX)});

    for (char *at = folded; *at != '\0'; at++)
        *at = (char)tolower((unsigned char)*at);
    return folded;
}

/* Those that are left over are empty, and so are in any text. */
static enum status split_words(struct arena *arena, const char *search, const char *out[SEARCH_WORDS_MAX],
                               struct error *error)
{
    char *rest = index_fold(arena, search != NULL ? search : "");

    for (size_t i = 0; i <= SEARCH_WORDS_MAX; i++) {
        const char *word = strtok_r(i == 0 ? rest : NULL, " \t\r\n", &rest);

        if (i < SEARCH_WORDS_MAX)
            out[i] = word != NULL ? word : "";
        else if (word != NULL)
            return FAIL(error, ERR_INPUT, "BAD_FIELD", "search: it is over the limit of %d words", SEARCH_WORDS_MAX);
    }
    return OK;
}

enum status index_find_jobs(struct db_transaction *transaction, struct arena *arena, struct job_filter filter,
                            struct db_rows *out, struct error *error)
{
    const char *words[SEARCH_WORDS_MAX];
    struct hash reward;

    TRY(split_words(arena, filter.search, words, error));

    u256_to_bytes(u256_from_amount(filter.reward_min), reward.bytes);
    return db_query(transaction, arena,
                    SQL(query_for(&filter), db_integer(filter.before_id), db_integer(filter.limit),
                        db_integer(filter.status), db_integer(filter.due_by_s), index_address(&filter.client),
                        index_address(&filter.provider), index_address(&filter.evaluator), db_text(filter.kind),
                        db_bytes(BYTES_OF(reward.bytes)), db_integer(filter.is_listed || words[0][0] != '\0'),
                        db_text(words[0]), db_text(words[1]), db_text(words[2]), db_text(words[3]),
                        flows_address_set(filter.parties)),
                    out, error);
}
