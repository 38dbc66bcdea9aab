// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loads the modules that the checks need, and unloads them again. The checks run in a child, so
 * however they end, their files and events are closed by then and pin no module.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/text.h"
#include "lib/module/absence.h"
#include "verify.h"

static bool in_child;

static void unload(int status __attribute__((unused)), void *name)
{
	if (!in_child && syscall(SYS_delete_module, name, O_NONBLOCK))
		warn("run \"rmmod %s\" later: unloading", (char *)name);
}

static void load_installed(void)
{
	struct refusal refusal;

	if (!system("modprobe cpuclk 2>/dev/null") && file_inode(SYS))
		return;
	refuse_absent_module(&refusal);
	die("cannot load the module: %s", refusal.goes_first ? "the kernel has refused it; 'dmesg' says why" : refusal.text);
}

static void load_file(const char *path)
{
	int file = open(path, O_RDONLY | O_CLOEXEC);

	if (file < 0)
		die("cannot read '%s': %s; build the module with 'make'", printable(path), strerror(errno));
	if (syscall(SYS_finit_module, file, "", 0))
		die("cannot load '%s': %s; %s", printable(path), strerror(errno),
		    errno == EKEYREJECTED || errno == EPERM ? "sign the module with a key that the kernel trusts" : "'dmesg' says why");
	close(file);
}

/* Passes any signal on to @child. Returns its status once it has ended, and turbostat too. */
static int supervise(pid_t child, const sigset_t *signals)
{
	int number, status = 0;

	while (!waitpid(child, &status, WNOHANG))
		if (!sigwait(signals, &number) && number != SIGCHLD)
			kill(child, SIGTERM);
	while (wait(NULL) > 0)
		;
	if (WIFSIGNALED(status))
		errx(1, "interrupted by signal %d", WTERMSIG(status));
	return WEXITSTATUS(status);
}

int run_with_modules(const char *path, int (*checks)(void))
{
	static const int awaited[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGCHLD };
	sigset_t signals, usual;
	pid_t child;

	sigemptyset(&signals);
	for (size_t i = 0; i < sizeof(awaited) / sizeof(*awaited); i++)
		sigaddset(&signals, awaited[i]);
	sigprocmask(SIG_BLOCK, &signals, &usual);
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);

	if (access(MSR_DRIVER, F_OK)) {
		if (system("modprobe msr"))
			errx(1, "the raw counters need modprobe, and a kernel with CONFIG_X86_MSR");
		on_exit(unload, "msr");
	}
	if (!file_inode(SYS)) {
		if (path)
			load_file(path);
		else
			load_installed();
		on_exit(unload, "cpuclk");
	}
	child = fork();
	if (child < 0)
		err(1, "starting the checks");
	if (child)
		return supervise(child, &signals);
	in_child = true;
	sigprocmask(SIG_SETMASK, &usual, NULL);
	return checks();
}
