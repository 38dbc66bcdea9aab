/* SPDX-License-Identifier: MIT */
/* Reads the kernel's small text files. Every path that the reports use is opened here. */
#ifndef CPUCLK_FILE_H
#define CPUCLK_FILE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

int file_open(const char *path);

/* The whole file as a new string, or NULL with errno set. */
char *file_text(const char *path);
/* The same, and closes @fd, which may be an error. */
char *file_text_from(int fd);

/* These two take the path as printf() does. The second is NAN where the file holds no number. */
char *file_text_at(const char *format, ...) __attribute__((format(printf, 1, 2)));
double file_value_at(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* False, with errno set, where the file cannot be read or holds no number. */
bool file_number(const char *path, uint64_t *number);

/* -1 where it cannot be read. A switch is 1 for on and 0 for off. */
int file_byte(const char *path, int offset);
int file_switch(const char *path);

/* 0 where there is no such file. */
uint64_t file_inode(const char *path);

#endif
