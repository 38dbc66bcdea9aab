/* SPDX-License-Identifier: MIT */
/* Lets cpuclk_strerror() give a cause that the error's number cannot tell. Not installed. */
#ifndef CPUCLK_ERROR_H
#define CPUCLK_ERROR_H

/* Until this thread's next call of this, @error means @text. NULL is no text. Returns @error. */
int error_remember(int error, const char *text);

#endif
