#include "device_target.hpp"

#ifdef __linux__
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "tools/common/target_text.hpp"

namespace spvdsl::tool {

#ifdef __linux__
Target device_target() {
  std::string program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("spvdsl");
  std::string command = "internal-target";
  const std::array<char*, 3> arguments = {program.data(), command.data(), nullptr};

  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "--device");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int failure = posix_spawn(&child, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  std::string text;
  std::array<char, 4096> part{};
  for (ssize_t size = 0; (size = read(ends[0], part.data(), part.size())) > 0;) text.append(part.data(), size);
  close(ends[0]);
  if (failure != 0) throw std::system_error(failure, std::generic_category(), "--device needs " + program);
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0) throw Error("--device could not open a device");
  return target_from_text(text);
}
#else
Target device_target() { throw Error("--device works only on Linux"); }
#endif

}  // namespace spvdsl::tool
