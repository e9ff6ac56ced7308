#include "spvdsl/runtime/internal/kept_commands.hpp"

#include <algorithm>
#include <unordered_map>

#include "spvdsl/runtime/internal/kernel_name.hpp"
#include "spvdsl/runtime/internal/timestamps.hpp"

namespace spvdsl::detail::runtime {

KeptLaunch::KeptLaunch(const Launch& launch)
    : code_(launch.code),
      options_(launch.options),
      grid_(launch.grid),
      operands_(launch.operands.begin(), launch.operands.end()),
      declared_(launch.declared.begin(), launch.declared.end()) {
  for (PlacedOperand& placed : operands_) own_referents(placed);
  for (size_t axis = 0; grid_.changing && axis < 3; ++axis) {
    if (const ChangingHandle& count = (*grid_.changing)[axis]) changing_.push_back(count);
  }
}

template <class Kept>
const Kept* KeptLaunch::own(Kept kept) {
  return static_cast<const Kept*>(owned_.emplace_back(std::make_shared<const Kept>(std::move(kept))).get());
}

void KeptLaunch::own_referents(PlacedOperand& placed) {
  static_assert(std::variant_size_v<Operand> == 7, "a new kind of operand must be kept alive here");
  if (!placed.name.empty()) placed.name = *own(std::string(placed.name));
  if (placed.changing != nullptr) {
    // Its bytes lie in the Changing itself.
    placed.changing = own(changing_.emplace_back(*placed.changing));
  } else if (auto* data = std::get_if<BytesOperand>(&placed.operand)) {
    data->bytes = *own(std::vector(data->bytes.begin(), data->bytes.end()));
  } else if (auto* buffer = std::get_if<BufferOperand>(&placed.operand)) {
    buffer->buffer = own(*buffer->buffer);
  } else if (auto* address = std::get_if<AddressOperand>(&placed.operand)) {
    address->buffer = own(*address->buffer);
  } else if (auto* image = std::get_if<ImageOperand>(&placed.operand)) {
    image->image = own(*image->image);
  } else if (auto* tensor = std::get_if<TensorOperand>(&placed.operand);
             tensor != nullptr && tensor->tensor != nullptr) {
    tensor->tensor = own(*tensor->tensor);
  }
}

Launch KeptLaunch::present() {
  for (PlacedOperand& placed : operands_) placed.update();
  grid_.update();
  return {code_, options_, grid_, operands_, declared_};
}

void KeptCommands::add(const Launch& launch) {
  const KeptLaunch& kept = *commands_.emplace_back(Command{std::make_unique<KeptLaunch>(launch)}).launch;
  for (const ChangingHandle& each : kept.changing()) seen_.push_back({each.get(), each->version});
}

void KeptCommands::add(const char* name, std::function<void(Recording&)> transfer) {
  commands_.push_back({nullptr, name, std::move(transfer)});
}

void KeptCommands::share_lease(const Recording& first) {
  if (first.lease()) leases_.push_back(first.lease());
}

bool KeptCommands::have_changed() const {
  return std::ranges::any_of(seen_, [](const Seen& each) { return each.value->version != each.version; });
}

void KeptCommands::Command::record(DeviceState& device, Launcher& launcher, Recording& commands) const {
  if (launch) {
    launcher.record(device, commands, launch->present());
  } else {
    transfer(commands);
  }
}

std::shared_ptr<Recording> KeptCommands::record_again(DeviceState& device, Launcher& launcher) {
  auto recording = std::make_shared<Recording>(device.context, Recording::Runs::often);
  recording->hold_leases(leases_);
  for (const Command& command : commands_) command.record(device, launcher, *recording);
  recording->end();
  for (Seen& each : seen_) each.version = each.value->version;
  return recording;
}

Profile KeptCommands::profile(DeviceState& device, Launcher& launcher) {
  Timestamps stamps(device.context->device, commands_.size() + 1);
  device.queue.execute([&](Recording& commands) {
    stamps.write(commands.commands());
    for (const Command& command : commands_) {
      commands.separate();
      command.record(device, launcher, commands);
      stamps.write(commands.commands());
    }
    commands.separate();
  });

  const std::vector<double> times = stamps.read();
  std::unordered_map<const void*, std::string> kernel_names;
  const auto name_of = [&](const Launch& launch) -> const std::string& {
    if (!launch.options.name.empty()) return launch.options.name;
    std::string& name = kernel_names[launch.code.owner.get()];
    if (name.empty()) name = kernel_name(launch.code);
    return name;
  };
  Profile profile;
  for (size_t i = 0; i < commands_.size(); ++i) {
    const Command& command = commands_[i];
    if (!command.launch && command.name == nullptr) continue;
    profile.commands.push_back({command.launch ? name_of(command.launch->present()) : std::string(command.name),
                                command.launch ? Profile::Kind::dispatch : Profile::Kind::transfer, times[i],
                                times[i + 1] - times[i]});
  }
  return profile;
}

}  // namespace spvdsl::detail::runtime
