// What task, mesh and ray tracing shaders hand to each other: payloads, callable data and hit attributes.
#include <algorithm>

#include "check/declarations.hpp"

namespace spvdsl::glsl::detail {
namespace {

struct PayloadRow {
  Storage storage;
  spv::StorageClass storage_class;
  Stages stages;
  /// The kind whose locations it shares; none if it has no location.
  Storage located_with;
  /// A shader can use only one.
  bool is_single;
  Stages read_only = 0;
};

constexpr PayloadRow payload_rows[] = {
    {Storage::task_payload, spv::StorageClassTaskPayloadWorkgroupEXT, in_meshes, Storage::none, true, in_mesh},
    {Storage::ray_payload, spv::StorageClassRayPayloadKHR, in_tracers | in_any_hit, Storage::ray_payload, false},
    {Storage::incoming_ray_payload, spv::StorageClassIncomingRayPayloadKHR, in_rays & ~in_intersection,
     Storage::ray_payload, true},
    {Storage::callable_data, spv::StorageClassCallableDataKHR, in_tracers | in_callable, Storage::callable_data, false},
    {Storage::incoming_callable_data, spv::StorageClassIncomingCallableDataKHR, in_callable, Storage::callable_data,
     true},
    {Storage::hit_attribute, spv::StorageClassHitAttributeKHR, in_hits, Storage::none, true,
     in_any_hit | in_closest_hit},
    {Storage::hit_object_attribute, spv::StorageClassHitObjectAttributeEXT, in_tracers, Storage::hit_object_attribute,
     false},
};

const PayloadRow& payload_row(Storage storage) {
  return *std::ranges::find(payload_rows, storage, &PayloadRow::storage);
}

const Payload* find_payload(const Checker& c, Storage kind, int64_t location) {
  for (const Payload& payload : c.interface.payloads) {
    if (payload_row(payload.storage).located_with == kind && payload.location == location) return &payload;
  }
  return nullptr;
}

std::vector<bool> find_used_values(const ir::Module& module) {
  std::vector<bool> is_used(module.value_count());
  for (ir::Value id{1}; id.index < module.value_count(); ++id.index) {
    for (const ir::Operand operand : module.operands(id)) {
      if (operand.is_value()) is_used[operand.word] = true;
    }
  }
  return is_used;
}

/// A shared header may declare several of a kind of which SPIR-V allows one. Those that go unused are left out.
void keep_one(Checker& c, Storage storage) {
  if (std::ranges::count(c.interface.payloads, storage, &Payload::storage) < 2) return;
  const std::vector<bool> is_used = find_used_values(c.module);
  const Payload* kept = nullptr;
  for (const Payload& payload : c.interface.payloads) {
    if (payload.storage != storage) continue;
    if (!is_used[payload.variable.index]) {
      std::erase(c.module.globals, payload.variable);
    } else if (const Payload* other = std::exchange(kept, &payload)) {
      c.error(payload.at, "a shader can use only one {} variable", name_of(storage)).note(other->at, "this is another");
    }
  }
}

/// This waits until the end, since the payload may be declared after a function that launches meshes.
void pass_task_payload(Checker& c, ir::Value payload) {
  for (ir::Value id{1}; id.index < c.module.value_count(); ++id.index) {
    if (ir::operation_of(c.module, id).op() != spv::OpEmitMeshTasksEXT) continue;
    ir::SmallList<ir::Operand> operands = c.module.operands(id).copy();
    operands.push_back(payload);
    c.module.set_operands(id, operands);
  }
}

}  // namespace

ir::Value declare_payload(Checker& c, const Declarator& declarator) {
  const auto& [name, type, qualifiers] = declarator;
  const PayloadRow& row = payload_row(qualifiers.storage);
  const std::string_view keyword = name_of(row.storage);
  if (!c.require(since::always, row.stages, qualifiers.at, keyword)) throw Recover{};
  const std::string subject = "a " + std::string(keyword) + " variable";
  check_qualifiers(
      c, qualifiers,
      {subject, row.located_with == Storage::none ? on_nothing : on_payload, trait_precise | trait_non_uniform});
  check_storable(c, type, name.location, subject);
  if (holds_long_vector(c.module, type)) c.fail(name.location, "a long vector cannot be in {}", subject);
  if (row.storage == Storage::task_payload && !c.interface.payloads.empty()) {
    c.error(name.location, "a shader can have only one {} variable", keyword)
        .note(c.interface.payloads[0].at, "this is another");
  }
  // SPIR-V forbids this kind in an any-hit shader, which traces no ray and so can only use it as a plain global.
  const bool is_plain = row.storage == Storage::ray_payload && c.stage.is(in_any_hit);
  Payload payload{row.storage,
                  c.b.global(type, is_plain ? spv::StorageClassPrivate : row.storage_class, c.text(name.name)),
                  name.location,
                  {}};
  if (const LayoutItem* location = qualifiers.find(LayoutId::location)) {
    if (const Payload* other = find_payload(c, row.located_with, location->value)) {
      c.error(location->at, "location {} is already taken", location->value).note(other->at, "this has it too");
    }
    payload.location = location->value;
  }
  c.interface.payloads.push_back(payload);
  return payload.variable;
}

ir::Value payload_at(Checker& c, const Expr& location, Storage storage) {
  const int64_t number = constant_integer(c, location, "a payload's location");
  const Payload* payload = find_payload(c, storage, number);
  if (payload == nullptr)
    c.fail(location.at, "no {} variable is declared with layout(location = {})", name_of(storage), number);
  return payload->variable;
}

const char* payload_write_fault(const Checker& c, Storage storage) {
  if (!c.stage.is(payload_row(storage).read_only)) return nullptr;
  return storage == Storage::task_payload ? "only a task shader writes its payload"
                                          : "only an intersection shader writes hit attributes";
}

void finish_payloads(Checker& c) {
  if (c.interface.payloads.empty() || c.context.diagnostics.failed()) return;
  for (const PayloadRow& row : payload_rows) {
    if (row.is_single) keep_one(c, row.storage);
  }
  if (c.stage.is(in_task)) pass_task_payload(c, c.interface.payloads[0].variable);
}

}  // namespace spvdsl::glsl::detail
