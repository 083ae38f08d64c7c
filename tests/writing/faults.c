/* Preloaded into a command, to bring about at a known moment what is rare by chance. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int number(const char *variable) {
    const char *value = getenv(variable);
    return value ? atoi(value) : 0;
}

/* With NAMED_DRAFTS, the file system lacks unnamed files, as NFS and other systems do. */
int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    if ((flags & O_TMPFILE) == O_TMPFILE && number("NAMED_DRAFTS")) {
        errno = EOPNOTSUPP;
        return -1;
    }
    int (*real)(const char *, int, ...) = dlsym(RTLD_NEXT, "open64");
    return real(path, flags, mode);
}

/* The rename of a draft whose number is RENAME is followed by SIGNAL, or without one fails. */
int rename(const char *from, const char *to) {
    static int renames;
    int (*real)(const char *, const char *) = dlsym(RTLD_NEXT, "rename");
    int is_ours = strstr(from, ".lexloom-") || strstr(to, ".lexloom-");
    if (!is_ours || ++renames != number("RENAME")) return real(from, to);
    if (!number("SIGNAL")) {
        errno = ENOSPC;
        return -1;
    }
    int outcome = real(from, to);
    kill(getpid(), number("SIGNAL"));
    usleep(20000);
    return outcome;
}
