/* The compiler calls these to fill and copy structs, and there is no C library here. */
#include <stddef.h>

void *memset(void *target, int byte, size_t length);
void *memcpy(void *restrict target, const void *restrict source, size_t length);

void *memset(void *target, int byte, size_t length)
{
    for (size_t i = 0; i < length; i++)
        ((unsigned char *)target)[i] = (unsigned char)byte;
    return target;
}

void *memcpy(void *restrict target, const void *restrict source, size_t length)
{
    for (size_t i = 0; i < length; i++)
        ((unsigned char *)target)[i] = ((const unsigned char *)source)[i];
    return target;
}
