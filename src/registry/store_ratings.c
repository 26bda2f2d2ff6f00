#include "registry/store.h"

#include "base/text.h"
#include "db/column.h"

#define SELECT_RATINGS "SELECT payment, agent, payer, amount, block, is_success, stars, latency_ms, rater FROM ratings"
#define TALLY_COLUMNS "jobs, successes, rated, ratings, timed, latency_ms, volume"
#define PAIR(rating) db_address(&(rating)->agent), db_address(&(rating)->payer)

static enum status read_rating(const struct db_value *row, struct rating *out, struct error *error)
{
    *out = (struct rating){.payment = row[0].text,
                           .block = row[4].integer,
                           .is_success = row[5].integer != 0,
                           .stars = row[6].integer,
                           .latency_ms = row[7].integer,
                           .rater = (enum rater)row[8].integer};
    TRY(db_read_address(row[1], &out->agent, error));
    TRY(db_read_address(row[2], &out->payer, error));
    return amount_parse_units(row[3].text, &out->amount, error);
}

static enum status read_sums(const struct db_value *row, struct payer_sums *out, struct error *error)
{
    out->tally = (struct tally){.jobs = (double)row[0].integer,
                                .successes = (double)row[1].integer,
                                .rated = (double)row[2].integer,
                                .ratings = (double)row[3].integer,
                                .timed = (double)row[4].integer,
                                .latency_ms = (double)row[5].integer};
    return amount_parse_units(row[6].text, &out->volume, error);
}

/* `sign` is 1 to count it, and -1 to take it back. */
static enum status count(struct db_transaction *transaction, struct arena *arena, const struct rating *rating,
                         int64_t sign, struct error *error)
{
    struct amount volume = AMOUNT_ZERO;
    struct amount sum;
    struct db_rows rows;

    TRY(db_query(transaction, arena, SQL("SELECT volume FROM tallies WHERE agent = $1 AND payer = $2", PAIR(rating)),
                 &rows, error));
    if (rows.count > 0)
        TRY(amount_parse_units(rows.at[0][0].text, &volume, error));
    if (sign < 0)
        volume = amount_less(volume, rating->amount);
    else if (amount_add(volume, rating->amount, &sum))
        volume = sum;
    TRY(db_run(transaction,
               SQL("INSERT INTO tallies (agent, payer, " TALLY_COLUMNS ") VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)"
                   " ON CONFLICT (agent, payer) DO UPDATE SET jobs = tallies.jobs + $3,"
                   " successes = tallies.successes + $4, rated = tallies.rated + $5, ratings = tallies.ratings + $6,"
                   " timed = tallies.timed + $7, latency_ms = tallies.latency_ms + $8, volume = $9",
                   PAIR(rating), db_integer(sign), db_integer(sign * rating->is_success),
                   db_integer(sign * (rating->stars > 0)), db_integer(sign * rating->stars),
                   db_integer(sign * (rating->latency_ms > 0)), db_integer(sign * rating->latency_ms),
                   db_text(amount_format_units(volume).text)),
               error));
    return db_run(transaction,
                  SQL("UPDATE agents SET revision = (SELECT MAX(revision) + 1 FROM agents) WHERE address = $1",
                      db_address(&rating->agent)),
                  error);
}

static enum status remove_rating(struct db_transaction *transaction, struct arena *arena, const struct rating *rating,
                                 struct error *error)
{
    TRY(count(transaction, arena, rating, -1, error));
    TRY(db_run(transaction, SQL("DELETE FROM tallies WHERE agent = $1 AND payer = $2 AND jobs = 0", PAIR(rating)),
               error));
    return db_run(transaction,
                  SQL("DELETE FROM ratings WHERE agent = $1 AND payer = $2 AND payment = $3", PAIR(rating),
                      db_text(rating->payment)),
                  error);
}

enum status ratings_find(struct db_transaction *transaction, struct arena *arena, const struct rating *key,
                         struct rating *out, bool *out_is_found, struct error *error)
{
    struct db_rows rows;

    TRY(db_query(
        transaction, arena,
        SQL(SELECT_RATINGS " WHERE agent = $1 AND payer = $2 AND payment = $3", PAIR(key), db_text(key->payment)),
        &rows, error));
    *out_is_found = rows.count > 0;
    return *out_is_found ? read_rating(rows.at[0], out, error) : OK;
}

enum status ratings_add(struct db_transaction *transaction, struct arena *arena, const struct rating *rating,
                        struct error *error)
{
    struct rating old;
    bool is_found;

    TRY(ratings_find(transaction, arena, rating, &old, &is_found, error));
    if (is_found && old.rater >= rating->rater)
        return FAIL(error, ERR_CONFLICT, "ALREADY_RATED", "%s has been rated already, and a payment counts once",
                    rating->payment);
    if (is_found)
        TRY(remove_rating(transaction, arena, &old, error));
    TRY(db_run(transaction,
               SQL("INSERT INTO ratings (agent, payer, payment, amount, block, is_success, stars, latency_ms, rater)"
                   " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
                   PAIR(rating), db_text(rating->payment), db_text(amount_format_units(rating->amount).text),
                   db_integer(rating->block), db_integer(rating->is_success), db_integer(rating->stars),
                   db_integer(rating->latency_ms), db_integer(rating->rater)),
               error));
    return count(transaction, arena, rating, 1, error);
}

enum status ratings_roll_back(struct db_transaction *transaction, struct arena *arena, int64_t last_block,
                              struct error *error)
{
    struct db_rows rows;

    TRY(db_query(transaction, arena, SQL(SELECT_RATINGS " WHERE block > $1", db_integer(last_block)), &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        struct rating rating;

        TRY(read_rating(rows.at[i], &rating, error));
        TRY(remove_rating(transaction, arena, &rating, error));
    }
    return OK;
}

enum status ratings_read_standing(struct db_transaction *transaction, struct arena *arena, struct address agent,
                                  struct standing *out, struct error *error)
{
    struct db_rows rows;

    TRY(db_query(transaction, arena,
                 SQL("SELECT " TALLY_COLUMNS " FROM tallies WHERE agent = $1 ORDER BY payer", db_address(&agent)),
                 &rows, error));
    *out = (struct standing){0};
    for (size_t i = 0; i < rows.count; i++) {
        struct payer_sums sums;

        TRY(read_sums(rows.at[i], &sums, error));
        standing_add_payer(out, &sums.tally, sums.volume);
    }
    return OK;
}

enum status ratings_read_payer(struct db_transaction *transaction, struct arena *arena, struct address payer,
                               struct payer_sums **out, size_t *out_count, struct error *error)
{
    struct db_rows rows;

    TRY(db_query(transaction, arena,
                 SQL("SELECT " TALLY_COLUMNS ", number FROM tallies JOIN agents ON address = agent WHERE payer = $1",
                     db_address(&payer)),
                 &rows, error));
    *out = ARENA_NEW(arena, struct payer_sums, rows.count);
    *out_count = rows.count;
    for (size_t i = 0; i < rows.count; i++) {
        TRY(read_sums(rows.at[i], &(*out)[i], error));
        (*out)[i].number = (uint32_t)rows.at[i][7].integer;
    }
    return OK;
}
