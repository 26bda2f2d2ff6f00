#include "cli/front.h"

#include "base/file.h"
#include "base/text.h"

enum { PEM_BYTES_MAX = 1 << 20, DRAIN_S_MAX = 3600 };

static enum status read_pem(const struct cli *cli, enum option option, const char **out, struct error *error)
{
    const char *path;
    struct bytes pem;

    TRY(cli_text(cli, option, &path, error));
    TRY(file_read(cli->arena, path, PEM_BYTES_MAX, &pem, error));
    *out = text_from_bytes(cli->arena, pem);
    return OK;
}

enum status cli_read_front(const struct cli *cli, const char *usual_listen, struct http_front *out, struct error *error)
{
    *out = (struct http_front){.listen = usual_listen};
    if (cli_has(cli, OPTION_LISTEN))
        TRY(cli_text(cli, OPTION_LISTEN, &out->listen, error));
    if (cli_has(cli, OPTION_PUBLIC_URL))
        TRY(cli_url(cli, OPTION_PUBLIC_URL, &out->public_url, error));
    if (cli_has(cli, OPTION_TLS_CERTIFICATE) || cli_has(cli, OPTION_TLS_KEY)) {
        TRY(read_pem(cli, OPTION_TLS_CERTIFICATE, &out->tls_certificate, error));
        TRY(read_pem(cli, OPTION_TLS_KEY, &out->tls_key, error));
    }
    TRY(cli_duration(cli, OPTION_DRAIN_TIMEOUT, &out->drain_s, error));
    if (out->drain_s > DRAIN_S_MAX)
        return FAIL_FIELD(cli->values[OPTION_DRAIN_TIMEOUT], error, "is over the limit of %d seconds", DRAIN_S_MAX);
    return cli_optional_token(cli, OPTION_METRICS_TOKEN, &out->metrics_token, error);
}
