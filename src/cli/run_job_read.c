/* The job commands that only read: list, show and deliverable. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/job_view.h"
#include "codec/json.h"

enum { TERMINAL_BYTES_MAX = 1 << 20 };

static void show_jobs(struct field page)
{
    struct field jobs = field_get(page, "jobs");

    (void)printf("%6s  %-9s %12s  %-42s  %s\n", "id", "status", "reward", "provider", "window ends");
    for (size_t i = 0; i < json_array_size(jobs.value); i++) {
        struct field job = field_at(jobs, i);

        (void)printf("%6s  %-9s %12s  %-42s  %s\n", shown(job, "job_id"), shown(job, "status"), shown(job, "reward"),
                     shown(job, "provider"), shown(job, "window_ends_at"));
    }
    if (field_present(field_get(page, "next_before")))
        log_progress("There are more: add --before %s", shown(page, "next_before"));
}

enum status run_job_list(struct cli *cli, struct error *error)
{
    struct job_filter filter = {0};
    struct market market;
    struct job_page page;
    const char *status;

    TRY(cli_text(cli, OPTION_STATUS, &status, error));
    TRY_IN(job_status_parse(status, &filter.status, error), error, "--status");
    TRY(cli_integer(cli, OPTION_LIMIT, 1, PAGE_JOBS_MAX, &filter.limit, error));
    if (cli_has(cli, OPTION_BEFORE))
        TRY(cli_integer(cli, OPTION_BEFORE, 1, INT64_MAX, &filter.before_id, error));
    TRY(connect_reader(cli, &market, error));
    TRY(market_wait_for_index(&market, cli->arena, error));
    TRY(board_list_jobs(market.node, cli->arena, filter, &page, error));
    cli_print(cli, page.json, show_jobs);
    return OK;
}

enum status run_job_show(struct cli *cli, struct error *error)
{
    struct market market;
    struct job job;

    TRY(job_open(cli, false, &market, &job, error));
    job_print(cli, &market, &job);
    return OK;
}

/* A stranger wrote it, so a terminal gets it only as text, with its control characters spelled out. */
static enum status write_to_terminal(struct arena *arena, int fd, struct error *error)
{
    struct bytes bytes;

    if (file_read_fd(arena, fd, "the deliverable", TERMINAL_BYTES_MAX, &bytes, error) != OK || !text_is_valid(bytes))
        return FAIL_HINT(error, ERR_INPUT, "NOT_FOR_TERMINAL", "redirect it to a file, or give --output FILE",
                         "the deliverable is binary, or too long for a terminal");
    for (char *rest = text_from_bytes(arena, bytes); rest != NULL && *rest != '\0';)
        (void)puts(text_printable(arena, strsep(&rest, "\n")));
    return OK;
}

static void show_saved(struct field result)
{
    (void)printf("Wrote %s bytes, whose hash is the one on the chain.\n", shown(result, "size_bytes"));
}

enum status run_job_deliverable(struct cli *cli, struct error *error)
{
    struct arena *arena = cli->arena;
    struct market market;
    const char *path;
    struct job job;
    int output_fd;
    int fd;

    TRY(cli_optional_text(cli, OPTION_OUTPUT, &path, error));
    if (path != NULL && text_equal(path, "-"))
        path = NULL;
    TRY(job_open(cli, false, &market, &job, error));
    TRY(market_fetch_deliverable(&market, arena, &job, &fd, error));
    if (path == NULL && !cli_has(cli, OPTION_JSON))
        return isatty(STDOUT_FILENO) ? write_to_terminal(arena, fd, error)
                                     : file_copy_fd(fd, STDOUT_FILENO, "standard output", BLOB_BYTES_MAX, error);
    if (path != NULL) {
        if (file_create(arena, path, &output_fd, error) != OK)
            return FAIL(error, ERR_INPUT, "BAD_PATH", "--output: %s", error->detail);
        TRY(file_copy_fd(fd, output_fd, path, BLOB_BYTES_MAX, error));
    }
    cli_print(cli,
              json_make(arena, "{sI ss sI}", "job_id", (json_int_t)job.id, "hash",
                        hash_format(job.state.deliverable_hash).text, "size_bytes", (json_int_t)lseek(fd, 0, SEEK_END)),
              show_saved);
    return OK;
}
