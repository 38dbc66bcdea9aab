// SPDX-License-Identifier: GPL-2.0-only
/* With libevent, since libmicrohttpd's TLS libraries would more than double the start of every subcommand. */
#include <err.h>
#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/parse.h"
#include "common/text.h"
#include "lib/system/clock.h"
#include "server.h"

/* A connection is cut after so long, or once so many newer ones have come. Idle ones thus keep nobody out. */
#define CLIENT_SECONDS		5
#define MAX_CLIENTS		128
#define MAX_HEADER_BYTES	8192

/* It holds a reference, so that the socket's number stays the client's after libevent has done with it. */
static struct client {
	struct bufferevent *connection;
	struct event *deadline;
} clients[MAX_CLIENTS];

/* All that the two threads share. */
static _Atomic(char *) published;
static _Atomic uint64_t published_ns;
static uint64_t fresh_ns;

static void cut(evutil_socket_t fd __attribute__((unused)), short events __attribute__((unused)), void *argument)
{
	struct client *client = argument;

	if (!client->connection)
		return;
	shutdown(bufferevent_getfd(client->connection), SHUT_RDWR);
	bufferevent_decref(client->connection);
	client->connection = NULL;
}

static struct bufferevent *on_connect(struct event_base *base, void *unused __attribute__((unused)))
{
	static unsigned int turn;
	struct client *client = &clients[turn++ % MAX_CLIENTS];

	cut(-1, 0, client);
	client->deadline = client->deadline ?: evtimer_new(base, cut, client);
	client->connection = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
	if (!client->connection || !client->deadline)
		die("out of memory");
	bufferevent_incref(client->connection);
	bufferevent_setwatermark(client->connection, EV_READ, 0, 2 * MAX_HEADER_BYTES);
	evtimer_add(client->deadline, &(struct timeval){ .tv_sec = CLIENT_SECONDS });
	return client->connection;
}

/* All clients send from one copy, which libevent frees after the last of them. */
static void on_scrape(struct evhttp_request *request, void *page)
{
	char *newer = atomic_exchange(&published, NULL);
	uint64_t written_ns = published_ns;
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

	if (newer) {
		evbuffer_drain(page, evbuffer_get_length(page));
		evbuffer_add(page, newer, strlen(newer));
		free(newer);
	}
	if (!evbuffer_get_length(page) || clock_ns(CLOCK_MONOTONIC) - written_ns > fresh_ns) {
		evhttp_send_error(request, HTTP_SERVUNAVAIL, "No recent reading");
		return;
	}
	evhttp_add_header(headers, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
	evhttp_add_header(headers, "Connection", "close");
	if (evhttp_request_get_command(request) == EVHTTP_REQ_GET)
		evbuffer_add_buffer_reference(evhttp_request_get_output_buffer(request), page);
	evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void on_other_path(struct evhttp_request *request, void *unused __attribute__((unused)))
{
	evhttp_send_error(request, HTTP_NOTFOUND, "Not found; try /metrics");
}

static struct addrinfo *resolve(const char *address)
{
	char *copy = strdupa(address), *colon = strrchr(copy, ':'), *host = NULL, port[8];
	struct addrinfo *found;
	int error;

	if (!colon && strpbrk(copy, ".["))
		errx(EXIT_USAGE, "--listen: '%s' has no port; write it as in ':9741' or '0.0.0.0:9741'", printable(address));
	sprintf(port, "%d", (int)parse_number("--listen's port", colon ? colon + 1 : copy, 0, 65535));
	if (colon) {
		*colon = '\0';
		host = strtok(copy, "[]" BLANKS);
	}
	error = getaddrinfo(host ?: "127.0.0.1", port, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
	if (error)
		errx(EXIT_USAGE, "--listen: '%s' is no address: %s", printable(host), gai_strerror(error));
	return found;
}

static void tell_address(int fd)
{
	char host[NI_MAXHOST], port[NI_MAXSERV];
	struct sockaddr_storage own;
	socklen_t size = sizeof(own);

	if (!getsockname(fd, (void *)&own, &size) &&
	    !getnameinfo((void *)&own, size, host, sizeof(host), port, sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV))
		warnx(strchr(host, ':') ? "serving http://[%s]:%s/metrics" : "serving http://%s:%s/metrics", host, port);
}

static void *serve(void *base)
{
	event_base_dispatch(base);
	die("the HTTP server has stopped: %s", strerror(errno));
}

void server_start(const char *address, uint64_t new_fresh_ns)
{
	struct addrinfo *found = resolve(address);
	struct event_base *base = event_base_new();
	struct evhttp *http = base ? evhttp_new(base) : NULL;
	struct evconnlistener *listener;
	sigset_t all, before;
	pthread_t thread;

	listener = http ? evconnlistener_new_bind(base, NULL, NULL, LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_EXEC, MAX_CLIENTS,
						  found->ai_addr, found->ai_addrlen) : NULL;
	if (!listener || !evhttp_bind_listener(http, listener))
		die("cannot listen on '%s': %s; choose another address or port", printable(address), strerror(errno));
	freeaddrinfo(found);
	fresh_ns = new_fresh_ns;
	evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(http, MAX_HEADER_BYTES);
	evhttp_set_max_body_size(http, 0);
	evhttp_set_bevcb(http, on_connect, NULL);
	evhttp_set_cb(http, "/metrics", on_scrape, evbuffer_new());
	evhttp_set_gencb(http, on_other_path, NULL);
	tell_address(evconnlistener_get_fd(listener));
	/* The signals are the writer's, and a client that has gone must not raise one. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	errno = pthread_create(&thread, NULL, serve, base);
	if (errno)
		die("cannot start the HTTP server's thread: %s", strerror(errno));
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void server_publish(char *text)
{
	published_ns = clock_ns(CLOCK_MONOTONIC);
	free(atomic_exchange(&published, text));
}
