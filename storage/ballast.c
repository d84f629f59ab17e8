#include "storage/ballast.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Enough to fold a full write-ahead log (4 MiB) into the database and record a job besides. */
static const double BALLAST_BYTES = 8 << 20;
static const double FIRST_SLICE_BYTES = 64 << 10;

struct ballast {
    pthread_mutex_t lock;
    char *path, *database_path;
};

bool means_disk_full(int system_error) {
    return system_error == ENOSPC || system_error == EDQUOT || system_error == EFBIG;
}

bool disk_full(struct error *error) {
    return error_set(error, ERROR_DISK_FULL,
                     "the disk that holds the database is full; jobs resume once it has room");
}

struct ballast *ballast_create(const char *database_path) {
    struct ballast *ballast = calloc(1, sizeof *ballast);
    if (!ballast)
        return NULL;
    pthread_mutex_init(&ballast->lock, NULL);
    ballast->database_path = strdup(database_path);
    if (ballast->database_path && asprintf(&ballast->path, "%s-ballast", database_path) >= 0)
        return ballast;
    ballast->path = NULL;
    ballast_destroy(ballast);
    return NULL;
}

void ballast_destroy(struct ballast *ballast) {
    if (!ballast)
        return;
    pthread_mutex_destroy(&ballast->lock);
    free(ballast->path);
    free(ballast->database_path);
    free(ballast);
}

static bool allocate(const char *path, off_t size_bytes, struct error *error) {
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    int failure = file < 0 ? errno : posix_fallocate(file, 0, size_bytes);
    if (file >= 0)
        close(file);
    if (means_disk_full(failure))
        return disk_full(error);
    return !failure ||
           error_set(error, ERROR_STORAGE, "cannot write %s: %s", path, strerror(failure));
}

static bool ensure(const struct ballast *ballast, struct error *error) {
    double wanted_bytes = BALLAST_BYTES, free_bytes = INFINITY;
    struct statvfs disk;
    if (statvfs(ballast->database_path, &disk) == 0 && disk.f_blocks > 0) {
        wanted_bytes = fmin(wanted_bytes, floor((double)disk.f_blocks * disk.f_frsize / 8));
        free_bytes = (double)disk.f_bavail * disk.f_frsize;
    }
    struct stat file;
    double spare_bytes = wanted_bytes / 8;
    double held_bytes = stat(ballast->path, &file) == 0 ? (double)file.st_size : 0;
    if (held_bytes >= wanted_bytes)
        return free_bytes >= spare_bytes || disk_full(error);
    /* Twice the spare room, so that giving the ballast up never counts as room for it. */
    if (free_bytes < wanted_bytes - held_bytes + 2 * spare_bytes)
        return disk_full(error);
    return allocate(ballast->path, (off_t)wanted_bytes, error);
}

bool ballast_ensure(struct ballast *ballast, struct error *error) {
    pthread_mutex_lock(&ballast->lock);
    bool in_place = ensure(ballast, error);
    pthread_mutex_unlock(&ballast->lock);
    return in_place;
}

bool ballast_release(struct ballast *ballast, int round) {
    double slice_bytes = ldexp(FIRST_SLICE_BYTES, round);
    struct stat file;
    pthread_mutex_lock(&ballast->lock);
    bool released =
        slice_bytes <= BALLAST_BYTES && lstat(ballast->path, &file) == 0 && S_ISREG(file.st_mode) &&
        file.st_size > 0 &&
        truncate(ballast->path, (off_t)fmax(0, (double)file.st_size - slice_bytes)) == 0;
    pthread_mutex_unlock(&ballast->lock);
    return released;
}
