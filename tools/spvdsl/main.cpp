// spvdsl: runs a kernel on NumPy arrays, and tells what the Vulkan devices of this machine can do and make of one.
#include <CLI/CLI.hpp>
#include <iostream>

#include "commands.hpp"
#include "spvdsl/runtime/device.hpp"
#include "spvdsl/version.hpp"
#include "tools/common/target_text.hpp"

namespace spvdsl::tool {
namespace {

constexpr const char* argument_help = R"(An argument is NAME=SOURCE or NAME=DESTINATION:SOURCE.
  NAME         a buffer, a tensor or a member of a block; or a binding, as 2 or SET.2
  SOURCE       in.npy, zeros such as f32[4,256], or numbers such as 1.5,2,3
  DESTINATION  out.npy, or - to print
If there is no destination at all, what the kernel may write is printed.

Example: spvdsl run saxpy.comp a=2 x=x.npy y=out.npy:y.npy --threads 1024)";

/// The option takes one value, and may be repeated.
void add_list(CLI::App& app, const char* name, std::vector<std::string>& values, const char* form, const char* help) {
  app.add_option(name, values, help)->allow_extra_args(false)->option_text(form);
}

void add_kernel_options(CLI::App& app, KernelCommand& command) {
  app.add_option("kernel", command.kernel, "A GLSL or SPIR-V file")->required();
  add_list(app, "-D", command.defines, "NAME[=VALUE]", "Define a macro");
  add_list(app, "-I", command.include_dirs, "FOLDER", "Look for includes there");
  add_list(app, "--spec", command.specs, "NAME=VALUE", "Set a specialisation constant, by name or id");
  app.add_option("--device", command.device, "A device's index, or part of its name")->option_text("NAME");
  app.add_option("--subgroup-size", command.subgroup_size, "Require this subgroup size")->option_text("N");
  app.add_option("--lower", command.lower, "Lower these families, or all")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->option_text("NAME,...");
  app.add_flag("--unchecked", command.unchecked, "Do not guard against indices out of range");
}

void add_stats(CLI::App& app, KernelCommand& command) {
  CLI::App& stats = *app.add_subcommand("stats", "Compile a kernel, and print what the driver made of it");
  add_kernel_options(stats, command);
  stats.callback([&] { print_statistics(command); });
}

void add_run(CLI::App& app, RunCommand& command) {
  CLI::App& run = *app.add_subcommand("run", "Run a compute kernel");
  add_kernel_options(run, command);
  run.add_option("arguments", command.arguments, "See below");
  CLI::Option* const groups = run.add_option("--groups", command.groups, "Workgroups to launch");
  groups->option_text("X[,Y[,Z]]");
  run.add_option("--threads", command.threads, "Or enough workgroups for this many invocations")
      ->option_text("X[,Y[,Z]]")
      ->excludes(groups);
  add_list(run, "--raw", command.raw, "NAME", "Pass this argument's bytes as they are");
  run.add_flag("--sanitize", command.sanitize, "Find races, unwritten shared memory and the like")
      ->excludes("--unchecked");
  run.add_flag("--time", command.time, "Then time the kernel on the device");
  run.footer(argument_help);
  run.callback([&] { run_kernel(command); });
}

int run_tool(int argc, char** argv) {
  CLI::App app("Runs GPU compute kernels on Vulkan devices.", "spvdsl");
  app.set_version_flag("--version", "spvdsl " SPVDSL_VERSION_STRING);
  app.get_formatter()->enable_footer_formatting(false);
  app.failure_message([](const CLI::App* failed, const CLI::Error& error) {
    return std::string("spvdsl: error: ") + error.what() + "\n\n" + failed->help();
  });
  app.require_subcommand(1);
  app.add_subcommand("devices", "List the devices, and which features each runs natively")->callback(print_devices);
  RunCommand command;
  add_run(app, command);
  add_stats(app, command);
  // For spvdslc --device. The empty group hides it from the help.
  app.add_subcommand("internal-target")->group("")->callback([] {
    std::cout << target_to_text(Device().target()) << '\n';
  });
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 1;
  }
  return 0;
}

}  // namespace
}  // namespace spvdsl::tool

int main(int argc, char** argv) {
  try {
    return spvdsl::tool::run_tool(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "spvdsl: error: " << error.what() << '\n';
    return 1;
  }
}
