// The NIFs of scenes.erl. Each takes what to do, and the text of its caller's own trace.
#include <erl_nif.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

__attribute__((noipa)) int leaf(const char *action) {
	char byte;
	int pair[2];
	if (!strcmp(action, "crash")) *(volatile int *)0 = 1;
	if (!strcmp(action, "block")) return socketpair(AF_UNIX, SOCK_STREAM, 0, pair) || recv(pair[0], &byte, 1, 0);
	if (!strcmp(action, "print")) return write(1, "\n", 1) + 1;
	return 0;
}

static ERL_NIF_TERM act(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[]) {
	char action[16];
	ErlNifBinary text;
	FILE *file = fopen("trace", "w");
	if (!file || !enif_get_atom(env, argv[0], action, sizeof action, ERL_NIF_LATIN1) || !enif_inspect_binary(env, argv[1], &text))
		return enif_make_badarg(env);
	fwrite(text.data, 1, text.size, file);
	fclose(file);
	return enif_make_tuple1(env, enif_make_int(env, leaf(action)));
}

static ERL_NIF_TERM later(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[]) {
	return enif_schedule_nif(env, "resumed", 0, act, argc, argv);
}

static ErlNifFunc functions[] = {
	{"plain", 2, act, 0},
	{"dirty_cpu", 2, act, ERL_NIF_DIRTY_JOB_CPU_BOUND},
	{"dirty_io", 2, act, ERL_NIF_DIRTY_JOB_IO_BOUND},
	{"later", 2, later, 0},
};

ERL_NIF_INIT(scenes, functions, NULL, NULL, NULL, NULL)
