#include "kernel/log.h"

#include "base/clock.h"
#include "codec/json.h"
#include "codec/times.h"
#include "db/column.h"

#define FAIL_DAMAGED(error) FAIL((error), ERR_SYSTEM, "KERNEL_DAMAGED", "part of the log is missing from kernel.db")

static enum status read_node(void *book, unsigned level, uint64_t position, struct hash *out, struct error *error)
{
    struct db_rows rows;

    TRY(book_query(*(const struct book *)book,
                   SQL("SELECT hash FROM log_nodes WHERE level = $1 AND position = $2", db_integer((int64_t)level),
                       db_integer((int64_t)position)),
                   &rows, error));
    if (rows.count != 1)
        return FAIL_DAMAGED(error);
    return db_read_hash(rows.at[0][0], out, error);
}

enum status log_size(struct book book, int64_t *out, struct error *error)
{
    struct db_rows rows;

    TRY(book_query(book, SQL_PLAIN("SELECT COALESCE(MAX(position) + 1, 0) FROM log_entries"), &rows, error));
    *out = rows.at[0][0].integer;
    return OK;
}

enum status log_append(struct book book, json_t *entry, json_t *more, int64_t *out_position, struct error *error)
{
    INVARIANT(more == NULL || json_object_update(entry, more) == 0);
    json_put(entry, "format", json_make(book.arena, "i", EVIDENCE_FORMAT));
    json_put(entry, "time", json_make(book.arena, "s", time_format(clock_now_s()).text));

    const char *text = json_canonical(book.arena, entry);
    struct hash node = merkle_leaf(book.arena, bytes_from_text(text));
    TRY(log_size(book, out_position, error));
    TRY(db_run(
        book.transaction,
        SQL("INSERT INTO log_entries (position, entry) VALUES ($1, $2)", db_integer(*out_position), db_text(text)),
        error));
    for (unsigned level = 0;; level++) {
        int64_t position = *out_position >> level;
        struct hash left;

        TRY(db_run(book.transaction,
                   SQL("INSERT INTO log_nodes (level, position, hash) VALUES ($1, $2, $3)", db_integer((int64_t)level),
                       db_integer(position), db_hash(&node)),
                   error));
        if (position % 2 == 0)
            return OK;
        TRY(read_node(&book, level, (uint64_t)position - 1, &left, error));
        node = merkle_parent(left, node);
    }
}

enum status log_read(struct book book, int64_t position, json_t **out, struct error *error)
{
    struct db_rows rows;

    TRY(book_query(book, SQL("SELECT entry FROM log_entries WHERE position = $1", db_integer(position)), &rows, error));
    if (rows.count != 1)
        return FAIL_DAMAGED(error);
    return db_read_json(book.arena, rows.at[0][0], out, error);
}

enum status log_checkpoint(struct book book, const struct log_signer *signer, int64_t size, const char **out,
                           struct error *error)
{
    struct merkle_head head = {.size = (uint64_t)size};

    TRY(merkle_root((struct merkle_nodes){read_node, &book}, head.size, &head.root, error));
    *out = checkpoint_sign(book.arena, signer, head);
    return OK;
}

enum status log_receipt(struct book book, const struct log_signer *signer, int64_t position, int64_t size, json_t **out,
                        struct error *error)
{
    struct merkle_proof inclusion;
    const char *checkpoint;
    json_t *entry;

    TRY(log_read(book, position, &entry, error));
    TRY(merkle_prove_inclusion((struct merkle_nodes){read_node, &book}, (uint64_t)position, (uint64_t)size, &inclusion,
                               error));
    TRY(log_checkpoint(book, signer, size, &checkpoint, error));
    *out = receipt_make(book.arena, entry, (uint64_t)position, &inclusion, checkpoint);
    return OK;
}

enum status log_consistency(struct book book, int64_t old_size, int64_t size, struct merkle_proof *out,
                            struct error *error)
{
    return merkle_prove_consistency((struct merkle_nodes){read_node, &book}, (uint64_t)old_size, (uint64_t)size, out,
                                    error);
}
