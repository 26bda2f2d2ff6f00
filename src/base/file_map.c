/* file_map. */
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"

struct mapping {
    void *start;
    size_t length;
};

static void unmap(void *object)
{
    const struct mapping *mapping = object;

    INVARIANT(munmap(mapping->start, mapping->length) == 0);
}

enum status file_map(struct arena *arena, int fd, const char *name, struct bytes *out, struct error *error)
{
    struct mapping *mapping = ARENA_NEW(arena, struct mapping, 1);
    struct stat file;

    *out = (struct bytes){0};
    if (fstat(fd, &file) != 0)
        return FAIL_SYSTEM(error, "cannot measure %s", name);
    if (file.st_size == 0)
        return OK;
    mapping->length = (size_t)file.st_size;
    mapping->start = mmap(NULL, mapping->length, PROT_READ, MAP_PRIVATE, fd, 0);
    if (mapping->start == MAP_FAILED)
        return FAIL_SYSTEM(error, "cannot map %s", name);
    arena_defer(arena, unmap, mapping);
    *out = (struct bytes){mapping->start, mapping->length};
    return OK;
}
