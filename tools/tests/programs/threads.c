// SPDX-License-Identifier: GPL-2.0-only
/*
 * A process to attach to. It has COUNT waiting threads; after SIGUSR1 each of them, one new
 * thread and one new child run MS million instructions on CPU 0.
 */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "model.h"

static pthread_barrier_t start;
static int ms;

static void *work(void *barrier)
{
	if (barrier)
		pthread_barrier_wait(barrier);
	burn(ms * 2500ULL);
	return NULL;
}

int main(int argc, char **argv)
{
	int count = argc == 3 ? atoi(argv[1]) : -1, signal;
	pthread_t threads[65];
	sigset_t go;

	if (count < 0 || count > 64)
		errx(2, "usage: threads COUNT MS");
	ms = atoi(argv[2]);
	pin(0);
	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	sigprocmask(SIG_BLOCK, &go, NULL);
	pthread_barrier_init(&start, NULL, count + 1);
	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, work, &start);
	sigwait(&go, &signal);
	if (!fork())
		return !!work(NULL);
	pthread_create(&threads[count], NULL, work, NULL);
	pthread_barrier_wait(&start);
	for (int i = 0; i <= count; i++)
		pthread_join(threads[i], NULL);
	wait(NULL);
	return 0;
}
