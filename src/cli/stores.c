#include "cli/stores.h"

#include <string.h>

#include "base/text.h"

enum { ALLOWED_RANGES_MAX = 256, STORE_TIMEOUT_S_MAX = 600, GATEWAY_URL_BYTES_MAX = 256 };

enum status cli_read_guard(const struct cli *cli, struct http_guard *out, struct error *error)
{
    struct field list = cli->values[OPTION_ALLOW_IPS];

    if (!field_present(list))
        return OK;
    TRY(field_array(list, ALLOWED_RANGES_MAX, &out->allowed_count, error));

    struct ip_range *ranges = ARENA_NEW(cli->arena, struct ip_range, out->allowed_count);
    for (size_t i = 0; i < out->allowed_count; i++) {
        const char *text = NULL;

        TRY(field_text(field_at(list, i), &text, error));
        TRY_FIELD(ip_range_parse(text, &ranges[i], error), field_at(list, i), error);
    }
    out->allowed = ranges;
    return OK;
}

static enum status read_timeout(const struct cli *cli, int64_t *out_ms, struct error *error)
{
    int64_t timeout_s = 0;

    TRY(cli_duration(cli, OPTION_STORE_TIMEOUT, &timeout_s, error));
    if (timeout_s < 1 || timeout_s > STORE_TIMEOUT_S_MAX)
        return FAIL_FIELD(cli->values[OPTION_STORE_TIMEOUT], error, "expected from 1s to %ds", STORE_TIMEOUT_S_MAX);
    *out_ms = timeout_s * 1000;
    return OK;
}

/* A URL that paths are added to. People often copy one with the `usual_end` that is about to be added. */
static enum status read_base_url(const struct cli *cli, enum option option, const char *usual_end, const char **out,
                                 struct error *error)
{
    const char *url = NULL;

    TRY(cli_url(cli, option, &url, error));
    if (strpbrk(url, "?#") != NULL)
        return FAIL_FIELD(cli->values[option], error, "expected a URL with no query or fragment");

    const char *path = strchrnul(strstr(url, "://") + strlen("://"), '/');
    size_t length = strlen(url);
    if (strlen(path) >= strlen(usual_end) && text_equal(url + length - strlen(usual_end), usual_end))
        length -= strlen(usual_end);
    *out = text_format(cli->arena, "%.*s", (int)length, url);
    return OK;
}

static enum status read_ipfs(const struct cli *cli, struct blob_stores *stores, struct error *error)
{
    if (cli_has(cli, OPTION_IPFS_URL) || cli_has(cli, OPTION_IPFS_AUTHORIZATION))
        TRY(read_base_url(cli, OPTION_IPFS_URL, "/api/v0", &stores->ipfs.url, error));
    if (cli_has(cli, OPTION_IPFS_GATEWAY_URL))
        TRY(read_base_url(cli, OPTION_IPFS_GATEWAY_URL, "/ipfs", &stores->ipfs_gateway_url, error));
    if (!cli_has(cli, OPTION_IPFS_AUTHORIZATION))
        return OK;

    const char *text = NULL;
    TRY(cli_text(cli, OPTION_IPFS_AUTHORIZATION, &text, error));
    stores->ipfs.authorization = text = text_trim(cli->arena, text);
    if (strchr(text, ' ') == NULL || !text_equal(text, text_printable(cli->arena, text)))
        return FAIL_FIELD(cli->values[OPTION_IPFS_AUTHORIZATION], error,
                          "expected one line, such as \"Bearer TOKEN\" or \"Basic BASE64\"");
    return OK;
}

static enum status read_irys_key(const struct cli *cli, struct key **out, struct error *error)
{
    struct field field = cli->values[OPTION_IRYS_KEY];
    const char *text = NULL;

    TRY(field_text(field, &text, error));
    if (strlen(text) > SECRET_BYTES_MAX)
        return FAIL_FIELD(field, error, "expected 64 hexadecimal digits");

    struct secret *secret = secret_open(bytes_from_text(text));
    enum status status = key_open_hex(secret, out, error);
    secret_close(secret);
    TRY_FIELD(status, field, error);
    return OK;
}

static enum status read_irys(const struct cli *cli, struct irys *out, struct error *error)
{
    struct key *key = NULL;

    if (!cli_has(cli, OPTION_IRYS_URL) && !cli_has(cli, OPTION_IRYS_GATEWAY_URL) && !cli_has(cli, OPTION_IRYS_KEY))
        return OK;
    TRY(read_base_url(cli, OPTION_IRYS_URL, "", &out->url, error));
    TRY(read_base_url(cli, OPTION_IRYS_GATEWAY_URL, "", &out->gateway_url, error));
    /* It goes on the chain. */
    if (strlen(out->gateway_url) > GATEWAY_URL_BYTES_MAX || strchr(out->gateway_url, '@') != NULL)
        return FAIL_FIELD(cli->values[OPTION_IRYS_GATEWAY_URL], error,
                          "expected a public URL of up to %d bytes, with no password", GATEWAY_URL_BYTES_MAX);
    TRY(cli_text(cli, OPTION_IRYS_CURRENCY, &out->currency, error));
    if (out->currency[0] == '\0' ||
        out->currency[strspn(out->currency, "abcdefghijklmnopqrstuvwxyz0123456789-")] != '\0')
        return FAIL_FIELD(cli->values[OPTION_IRYS_CURRENCY], error, "expected a name such as ethereum or base-eth");

    out->is_key_throwaway = !cli_has(cli, OPTION_IRYS_KEY);
    if (out->is_key_throwaway)
        key = key_open_random();
    else
        TRY(read_irys_key(cli, &key, error));
    key_close_with(cli->arena, key);
    out->key = key;
    return OK;
}

enum status cli_open_stores(const struct cli *cli, const struct blob_stores **out, struct error *error)
{
    struct blob_stores *stores = ARENA_NEW(cli->arena, struct blob_stores, 1);

    stores->http = cli->http;
    TRY(cli_read_guard(cli, &stores->guard, error));
    TRY(read_timeout(cli, &stores->timeout_ms, error));
    TRY(read_ipfs(cli, stores, error));
    TRY(read_irys(cli, &stores->irys, error));
    *out = stores;
    return OK;
}
