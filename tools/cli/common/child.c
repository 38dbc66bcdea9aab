// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "lib/system/clock.h"
#include "text.h"

/* The signal state that cpuclk was started with. Each run of the command gets the same. */
static sigset_t first_mask;
static struct sigaction first_child_action;

/*
 * The signals that cpuclk blocks from the first run on, in order to pass them to the command.
 * Those of job control are left out, since they must stop and continue cpuclk too.
 */
static sigset_t taken;

int child_stop_signal;

static void take_signals(void)
{
	if (sigismember(&taken, SIGCHLD))
		return;
	sigfillset(&taken);
	sigdelset(&taken, SIGTSTP);
	sigdelset(&taken, SIGTTIN);
	sigdelset(&taken, SIGTTOU);
	sigdelset(&taken, SIGCONT);
	sigprocmask(SIG_BLOCK, &taken, &first_mask);
	/* If SIGCHLD were ignored, the kernel would throw the command's exit status away. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &first_child_action);
}

/* In the child: says on @link that it is ready, waits for a byte, and execs. If that fails, it sends errno. */
static _Noreturn void become(char **command, const int *files, int link)
{
	char go;

	for (int fd = STDIN_FILENO; files && fd <= STDERR_FILENO; fd++)
		dup2(files[fd], fd);
	if (send(link, "", 1, MSG_NOSIGNAL) != 1 || read(link, &go, 1) != 1)
		_exit(1);
	sigaction(SIGCHLD, &first_child_action, NULL);
	sigprocmask(SIG_SETMASK, &first_mask, NULL);
	execvp(command[0], command);
	send(link, &errno, sizeof(errno), MSG_NOSIGNAL);
	_exit(1);
}

/*
 * A terminal signals the whole process group, but on a hangup only the session's leader.
 * Some commands leave the group, as timeout(1) does.
 */
static bool child_has_it_too(const siginfo_t *info, pid_t child)
{
	if (info->si_code != SI_KERNEL)
		return info->si_code <= SI_USER && info->si_pid == child;
	if (getpgid(child) != getpgrp())
		return false;
	return info->si_signo == SIGINT || info->si_signo == SIGQUIT || info->si_signo == SIGWINCH ||
	       (info->si_signo == SIGHUP && getsid(0) != getpid());
}

static bool asks_to_stop(int signal)
{
	struct sigaction action;

	sigaction(signal, NULL, &action);
	if (action.sa_handler == SIG_IGN || (signal != SIGINT && signal != SIGTERM && signal != SIGHUP && signal != SIGQUIT))
		return false;
	child_stop_signal = signal;
	return true;
}

pid_t child_fork_helper(struct child *child)
{
	take_signals();
	*child = (struct child){ .pid = fork(), .link = -1 };
	if (child->pid < 0)
		err(1, "cannot start the command; see \"ulimit -u\"");
	return child->pid;
}

void child_fork(struct child *child, char **command, const int *files)
{
	int link[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link))
		err(1, "cannot start the command; see \"ulimit -n\"");
	if (!child_fork_helper(child)) {
		close(link[0]);
		become(command, files, link[1]);
	}
	child->command = command;
	child->link = link[0];
	close(link[1]);
	/* So that no method counts the rest of the fork, whichever process the scheduler runs first. */
	recv(link[0], &(char){ 0 }, 1, 0);
}

/* Requests to stop that came since the last run are passed on first. Other signals are dropped. */
void child_release(struct child *child)
{
	int signal;

	while ((signal = sigtimedwait(&taken, NULL, &(struct timespec){ 0 })) > 0) {
		if (asks_to_stop(signal)) {
			child->interrupted = true;
			kill(child->pid, signal);
		}
	}
	send(child->link, "", 1, MSG_NOSIGNAL);
}

void child_abandon(struct child *child)
{
	close(child->link);
	waitpid(child->pid, NULL, 0);
}

static void reap_all_but(pid_t pid)
{
	siginfo_t info = {};

	while (!waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) && info.si_pid && info.si_pid != pid)
		waitpid(info.si_pid, NULL, 0);
}

bool child_wait(struct child *child, uint64_t timeout_ns)
{
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + timeout_ns;
	siginfo_t info;

	while (wait4(child->pid, &child->wait_status, WNOHANG, &child->usage) != child->pid) {
		uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
		uint64_t left_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
		struct timespec left = { left_ns / NS_PER_S, left_ns % NS_PER_S };
		int signal = sigtimedwait(&taken, &info, &left);

		if (signal < 0 && errno == EAGAIN)
			return false;
		if (signal == SIGCHLD && child->counted_by)
			cpuclk_poll(child->counted_by);
		if (signal == SIGCHLD && child->reaps_orphans)
			reap_all_but(child->pid);
		/* A write of cpuclk's own can raise SIGXFSZ or SIGPIPE. */
		if (signal < 0 || signal == SIGCHLD || (info.si_code == SI_USER && info.si_pid == getpid()))
			continue;
		child->interrupted |= asks_to_stop(signal);
		if (!child_has_it_too(&info, child->pid))
			kill(child->pid, signal);
	}
	return true;
}

int child_exec_status(struct child *child)
{
	int error;
	bool failed = recv(child->link, &error, sizeof(error), MSG_DONTWAIT) == sizeof(error);
	char *name;

	close(child->link);
	if (!failed)
		return 0;
	name = text_for_terminal(child->command[0]);
	warnx("cannot run '%s': %s; check %s", name, strerror(error),
	      error == ENOENT ? "its name and PATH" : "that it is a program which you may execute");
	free(name);
	return error == ENOENT ? 127 : 126;
}

void child_finish(struct child *child)
{
	int status = child_exec_status(child);

	if (status)
		exit(status);
}

/* cpuclk dies of the command's signal, since only then does a shell end its loop or script. */
int child_exit_like(int wait_status)
{
	int number = WTERMSIG(wait_status);
	sigset_t only;

	if (WIFEXITED(wait_status))
		return WEXITSTATUS(wait_status);
	prctl(PR_SET_DUMPABLE, 0);	/* our core would replace the command's */
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	return 128 + number;
}
