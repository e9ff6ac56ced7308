// spvdsl_measure RUNS PROGRAM ARGUMENT...: prints the least seconds of the runs, and the peak resident bytes.
// It is a program of its own because a child's peak starts at its parent's, so the parent must be small.
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  std::chrono::duration<double> least = std::chrono::duration<double>::max();
  rusage used{};
  for (long runs = std::strtol(argv[1], nullptr, 10); runs > 0; --runs) {
    const auto start = std::chrono::steady_clock::now();
    pid_t child = 0;
    int status = 1;
    if (posix_spawn(&child, argv[2], nullptr, nullptr, argv + 2, environ) == 0) wait4(child, &status, 0, &used);
    if (status != 0) return 1;
    least = std::min<std::chrono::duration<double>>(least, std::chrono::steady_clock::now() - start);
  }
  std::printf("%.9f %ld\n", least.count(), 1024 * used.ru_maxrss);
}
