/* `tallyrod pay`, with its history and its channels. */
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "buyer/buyer.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "codec/json.h"
#include "crypto/hmac.h"
#include "pay/protocol.h"

enum { HISTORY_LIMIT_MAX = 100, JSON_BODY_BYTES_MAX = 16 << 20 };

/* As curl has it: @FILE, or @- for standard input. It is copied, so that every try sends the same bytes. */
static enum status read_body(const struct cli *cli, const struct spool **out, struct error *error)
{
    struct spool *body = spool_make(cli->arena, path_temporary_folder());
    int fd = STDIN_FILENO;
    const char *text;

    TRY(cli_optional_text(cli, OPTION_BODY, &text, error));
    *out = text != NULL ? body : NULL;
    if (text == NULL || text[0] != '@')
        return text != NULL ? spool_write(body, bytes_from_text(text), error) : OK;
    if (!text_equal(text, "@-"))
        TRY(file_open(cli->arena, text + 1, &fd, error));
    return file_copy_to_sink(fd, text_equal(text, "@-") ? "standard input" : text + 1, BUYER_REPLY_BYTES_MAX,
                             spool_sink(body), error);
}

static enum status write_out(void *context, struct bytes piece, struct error *error)
{
    (void)context;
    return file_write_fd(STDOUT_FILENO, "standard output", piece, error);
}

static enum status read_wish(const struct cli *cli, struct wish *out, struct error *error)
{
    const struct spool *body;
    const char *method;

    TRY(cli_optional_text(cli, OPTION_METHOD, &method, error));
    TRY(read_body(cli, &body, error));
    TRY(wish_read(cli->arena, method, cli->arguments[0], cli->values[OPTION_HEADER], body, out, error));
    if (cli_has(cli, OPTION_PROTOCOLS))
        TRY(protocols_read(cli->values[OPTION_PROTOCOLS], &out->protocols, error));
    TRY(cli_optional_text(cli, OPTION_REQUEST_ID, &out->request_id, error));
    if (out->request_id != NULL && out->request_id[0] == '\0')
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "--request-id is empty");
    TRY(cli_duration(cli, OPTION_TIMEOUT, &out->timeout_s, error));
    return cli_duration(cli, OPTION_PATIENCE, &out->patience_s, error);
}

static enum status put_body(struct arena *arena, const struct goods *goods, json_t *result, struct error *error)
{
    struct bytes body;

    if (file_read_fd(arena, goods->fd, "the reply", JSON_BODY_BYTES_MAX, &body, error) != OK) {
        error_set_hint(error, "run it again with --output FILE, which pays nothing more");
        return error->status;
    }
    if (text_is_valid(body))
        json_put(result, "body", json_make(arena, "s", text_from_bytes(arena, body)));
    else
        json_put(result, "body_base64", json_make(arena, "s", base64_encode(arena, body)));
    return OK;
}

static enum status print_json(struct cli *cli, const struct goods *goods, struct error *error)
{
    json_t *result = json_make(cli->arena, "{si ss? sO? sb}", "status", (int)goods->status_code, "content_type",
                               goods->content_type, "payment", goods->payment, "repeated", goods->is_repeat);

    if (!cli_has(cli, OPTION_OUTPUT))
        TRY(put_body(cli->arena, goods, result, error));
    if (goods->trouble.status != OK)
        INVARIANT(json_object_update(result, json_make(cli->arena, "{ss ss ss}", "code", goods->trouble.code, "detail",
                                                       goods->trouble.detail, "hint", goods->trouble.hint)) == 0);
    cli_print_json(cli, result);
    return fflush(stdout) == 0 ? OK : FAIL_SYSTEM(error, "cannot write to standard output");
}

/* A seller's bytes must not drive a terminal. */
static enum status write_safely(void *context, struct bytes piece, struct error *error)
{
    uint8_t safe[1024];

    for (size_t start = 0; start < piece.length; start += sizeof safe) {
        size_t length = piece.length - start < sizeof safe ? piece.length - start : sizeof safe;

        for (size_t i = 0; i < length; i++) {
            uint8_t byte = piece.data[start + i];

            safe[i] = (byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7f ? '?' : byte;
        }
        TRY(write_out(context, (struct bytes){safe, length}, error));
    }
    return OK;
}

static struct sink standard_output(void)
{
    return (struct sink){isatty(STDOUT_FILENO) ? write_safely : write_out, NULL};
}

static enum status hand_over(struct cli *cli, const struct goods *goods, struct error *error)
{
    const char *path;
    int fd;

    TRY(cli_optional_text(cli, OPTION_OUTPUT, &path, error));
    if (path != NULL) {
        TRY(file_create(cli->arena, path, &fd, error));
        TRY(file_copy_fd(goods->fd, fd, path, UINT64_MAX, error));
    }
    if (cli_has(cli, OPTION_JSON))
        return print_json(cli, goods, error);
    if (path != NULL || goods->was_shown)
        return OK;
    return file_copy_to_sink(goods->fd, "the reply", UINT64_MAX, standard_output(), error);
}

static void tell_of_payment(struct field payment, bool is_repeat)
{
    bool has_channel = field_present(field_get(payment, "channel"));

    if (text_equal(shown(payment, "status"), "paid"))
        log_progress("%s %s %s to %s, %s %s.", is_repeat ? "Already paid" : "Paid", shown(payment, "amount"),
                     shown(payment, "symbol"), shown(payment, "payee"), has_channel ? "from channel" : "in",
                     shown(payment, has_channel ? "channel" : "transaction"));
}

enum status run_pay(struct cli *cli, struct error *error)
{
    struct field limit;
    struct buyer buyer;
    struct goods goods;
    struct wish wish;

    TRY(cli_value(cli, OPTION_MAX, &limit, error));
    TRY(read_wish(cli, &wish, error));
    TRY(connect_buyer(cli, &buyer, error));

    struct asset token = buyer.market->network->token.asset;
    TRY(field_amount(limit, token, &wish.max, error));
    if (cli_has(cli, OPTION_DEPOSIT))
        TRY(cli_amount(cli, OPTION_DEPOSIT, token, &wish.deposit, error));
    if (!cli_has(cli, OPTION_JSON) && !cli_has(cli, OPTION_OUTPUT))
        wish.live = standard_output();
    TRY(buyer_fetch(&buyer, cli->arena, &wish, &goods, error));
    TRY(hand_over(cli, &goods, error));
    TRY(buyer_finish(&buyer, cli->arena, &wish, &goods, error));
    tell_of_payment(field_root(cli->arena, goods.payment, ""), goods.is_repeat);
    return goods.trouble.status == OK ? OK : (*error = goods.trouble).status;
}

static void show_history(struct field result)
{
    struct field payments = field_get(result, "payments");

    if (json_array_size(payments.value) == 0)
        (void)printf("There are no payments.\n");
    for (size_t i = 0; i < json_array_size(payments.value); i++) {
        struct field payment = field_at(payments, i);
        bool has_channel = field_present(field_get(payment, "channel"));

        (void)printf("%s  %s  %s  %s %s  %s %s\n    to %s by %s, %s %s\n", shown(payment, "id"), shown(payment, "time"),
                     shown(payment, "status"), shown(payment, "amount"), shown(payment, "symbol"),
                     shown(payment, "method"), shown(payment, "url"), shown(payment, "payee"),
                     shown(payment, "protocol"), has_channel ? "channel" : "transaction",
                     shown(payment, has_channel ? "channel" : "transaction"));
    }
}

enum status run_pay_history(struct cli *cli, struct error *error)
{
    struct buyer buyer;
    const char *before;
    json_t *payments;
    int64_t limit;

    TRY(cli_integer(cli, OPTION_LIMIT, 1, HISTORY_LIMIT_MAX, &limit, error));
    TRY(cli_optional_text(cli, OPTION_BEFORE, &before, error));
    TRY(connect_buyer(cli, &buyer, error));
    TRY(buyer_history(&buyer, cli->arena, before, limit, &payments, error));
    cli_print(cli, json_make(cli->arena, "{sO}", "payments", payments), show_history);
    return OK;
}

static void show_channel(struct field channel)
{
    const char *status = shown(channel, "status");

    (void)printf("%s  %s\n    to %s at %s: %s %s deposited, %s spent, %s %s\n", shown(channel, "id"), status,
                 shown(channel, "payee"), shown(channel, "seller"), shown(channel, "deposit"), shown(channel, "symbol"),
                 shown(channel, "spent"), shown(channel, "left"), text_equal(status, "closed") ? "returned" : "left");
    if (text_equal(status, "closing"))
        (void)printf("    Unless the seller closes it first, `tallyrod pay close` withdraws what is left after %s.\n",
                     shown(channel, "withdrawable_at"));
}

static void show_channels(struct field result)
{
    struct field channels = field_get(result, "channels");

    if (json_array_size(channels.value) == 0)
        (void)printf("There are no channels.\n");
    for (size_t i = 0; i < json_array_size(channels.value); i++)
        show_channel(field_at(channels, i));
}

enum status run_pay_channels(struct cli *cli, struct error *error)
{
    struct buyer buyer;
    json_t *channels;

    TRY(connect_buyer(cli, &buyer, error));
    TRY(buyer_list_channels(&buyer, cli->arena, &channels, error));
    cli_print(cli, json_make(cli->arena, "{sO}", "channels", channels), show_channels);
    return OK;
}

enum status run_pay_close(struct cli *cli, struct error *error)
{
    struct buyer buyer;
    json_t *channel;
    struct hash id;

    TRY_IN(hash_parse(cli->arguments[0], &id, error), error, "the channel's id");
    TRY(connect_buyer(cli, &buyer, error));
    TRY(buyer_close_channel(&buyer, cli->arena, id, cli_has(cli, OPTION_FORCE), &channel, error));
    cli_print(cli, channel, show_channel);
    return OK;
}
