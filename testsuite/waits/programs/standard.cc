// A deadlock through the C++ library's locks.
#include <atomic>
#include <cstdio>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <unistd.h>

static std::atomic<int> ids[2], announced;

template <typename Own, typename Other> void cross(int self, Own &own, Other &other, const char *reason) {
	std::lock_guard first(own);
	ids[self] = gettid();
	while (!ids[1 - self]) usleep(100);
	dprintf(1, "{\"id\":%d,\"reason\":\"%s\",\"object\":%lu,\"waits_for\":%d,\"deadlocked\":true}\n",
		gettid(), reason, (unsigned long)&other, ids[1 - self].load());
	announced++;
	std::lock_guard second(other);
}

int main() {
	std::mutex plain;
	std::shared_mutex shared;
	std::thread a([&] { cross(0, plain, shared, "rwlock"); }), b([&] { cross(1, shared, plain, "mutex"); });
	while (announced < 2) usleep(100);
	dprintf(1, "ready\n");
	for (;;) pause();
}
