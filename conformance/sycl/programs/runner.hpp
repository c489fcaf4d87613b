// Runs the cases whose names match the first argument, each in a process of its own.
#pragma once

#include "harness.hpp"

#include <csignal>
#include <regex>
#include <sys/wait.h>
#include <unistd.h>

constexpr unsigned seconds_to_a_hang = 300;

// Gives the wait status.
static int run_in_child(const Case &chosen, std::string &output) {
  int ends[2];
  CHECK(pipe(ends) == 0);
  std::fflush(stdout);
  pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    alarm(seconds_to_a_hang);
    try {
      chosen.run();
    } catch (const std::exception &error) {
      stop(1, error.what());
    }
    std::exit(0);
  }
  close(ends[1]);
  char bytes[4096];
  for (ssize_t count; (count = read(ends[0], bytes, sizeof bytes)) > 0;)
    output.append(bytes, count);
  close(ends[0]);
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child);
  return status;
}

static bool report(const Case &chosen) {
  std::string output;
  int status = run_in_child(chosen, output);
  if (WIFEXITED(status) && WEXITSTATUS(status) == not_run_status) {
    std::printf("not run %s: %s", chosen.name, output.c_str());
    return true;
  }
  bool aborted = WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
  bool passed = (status == 0 || (aborted && chosen.may_abort)) &&
                output.find(chosen.prints) != std::string::npos;
  if (passed)
    std::printf("ok %s\n", chosen.name);
  else
    std::printf("FAILED %s, with wait status %d:\n%s\n", chosen.name, status, output.c_str());
  return passed;
}

int main(int count, char **words) {
  const std::regex pattern(count > 1 ? words[1] : "");
  int chosen = 0, failed = 0;
  for (const Case &each : cases) {
    if (std::regex_search(each.name, pattern)) {
      chosen += 1;
      failed += !report(each);
    }
  }
  std::printf("%d of %d cases failed\n", failed, chosen);
  return failed > 0 || chosen == 0;
}
