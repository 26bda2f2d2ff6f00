#include "http/metrics.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

void metrics_declare(struct buffer *text, const char *name, const char *type, const char *help)
{
    buffer_format(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void metrics_add(struct buffer *text, const char *name, const char *type, const char *help, int64_t value)
{
    metrics_declare(text, name, type, help);
    buffer_format(text, "%s %" PRId64 "\n", name, value);
}

static void add_resident_bytes(struct buffer *text)
{
    enum { STATM_BYTES_MAX = 256 };
    struct error unknown;
    struct bytes statm;

    if (file_read(text->arena, "/proc/self/statm", STATM_BYTES_MAX, &statm, &unknown) != OK)
        return;

    const char *second = strchr(text_from_bytes(text->arena, statm), ' ');
    if (second != NULL)
        metrics_add(text, "process_resident_memory_bytes", "gauge", "Resident memory.",
                    strtoll(second, NULL, 10) * sysconf(_SC_PAGESIZE));
}

static void add_open_files(struct buffer *text)
{
    struct error unknown;
    const char **names;
    int64_t count = 0;

    if (folder_list(text->arena, "/proc/self/fd", &names, &unknown) != OK)
        return;
    while (names[count] != NULL)
        count++;
    metrics_add(text, "process_open_fds", "gauge", "Open file descriptors.", count);
}

void metrics_add_process(struct buffer *text, int64_t started_s)
{
    struct rusage usage;

    INVARIANT(getrusage(RUSAGE_SELF, &usage) == 0);
    metrics_declare(text, "tallyrod_build_info", "gauge", "The version that is running.");
    buffer_format(text, "tallyrod_build_info{version=\"%s\"} 1\n", TALLYROD_VERSION);
    metrics_add(text, "process_start_time_seconds", "gauge", "When it began to serve.", started_s);
    metrics_declare(text, "process_cpu_seconds_total", "counter", "User and system time.");
    buffer_format(text, "process_cpu_seconds_total %.3f\n",
                  (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                      (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
    add_resident_bytes(text);
    add_open_files(text);
}
