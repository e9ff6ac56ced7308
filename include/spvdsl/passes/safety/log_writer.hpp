// Records the code that writes a KernelLog.
#pragma once

#include <string>
#include <vector>

#include "spvdsl/ir/build/expr.hpp"
#include "spvdsl/ir/build/synchronization.hpp"
#include "spvdsl/ir/core/bindings.hpp"
#include "spvdsl/passes/safety/kernel_log.hpp"

namespace spvdsl::detail::passes {

class LogWriter {
  using Expr = ir::Expr;
  using Field = KernelLog::Field;

 public:
  LogWriter(ir::Builder& builder, KernelLog& log) : b_(builder), module_(builder.module), log_(log) {}

  /// The words of a record, without the invocation's id: the number of a site, then its values.
  using Entry = std::vector<ir::Value>;

  void write(bool is_failure, std::string_view format, ir::Values values) {
    log_.has_prints |= !is_failure;
    write(is_failure, describe(format, values));
  }

  /// Adds a site at the current place, for a record that is written later. The format has a conversion for each
  /// integer, and nothing else with a percent sign. Constants go into it, and take no room in the record.
  Entry describe_failure(std::string format, ir::Values integers) {
    ir::SmallList<ir::Value> varying;
    size_t at = 0;
    for (const ir::Value each : integers) {
      at = format.find('%', at);
      if (const auto known = module_.known(each)) {
        format.replace(
            at, 2, module_.type_of(each).is_signed ? std::to_string(*known) : std::to_string(module_.bits_of(each)));
      } else {
        varying.push_back(each);
        ++at;
      }
    }
    return describe(format, varying);
  }

  void write(bool is_failure, Entry record) {
    const Expr id = Expr(b_, b_.builtin_input(spv::BuiltInGlobalInvocationId, module_.vector(ir::uint_type, 3))).load();
    record.insert(record.begin() + 1, {id[0U], id[1U], id[2U]});
    const auto length = static_cast<uint32_t>(record.size());
    if (is_failure) log_.longest_failure = (std::max)(log_.longest_failure, length);
    const ir::Value words = b_.construct(module_.array(ir::uint_type, length), record);
    b_.call(writer(is_failure, module_.type_id(words)), {words});
  }

  /// A pointer to it.
  Expr counter(KernelLog::Counter which) { return word(u32(which)); }
  Expr has_no_failures() { return equal(count(KernelLog::failures, 0), 0); }

 private:
  struct Writer {
    bool is_failure;
    ir::TypeId record;
    ir::FunctionId function;
  };

  Expr u32(uint32_t number) { return {b_, module_.u32(number)}; }

  Entry describe(std::string_view format, ir::Values values) {
    Entry entry{u32(static_cast<uint32_t>(log_.sites.size()))};
    std::vector<Field> fields;
    for (const ir::Value value : values) fields.push_back(append(entry, Expr(b_, value)));
    const auto length = static_cast<uint32_t>(entry.size()) - 1 + KernelLog::record_start;
    if (length > KernelLog::longest_record) module_.refuse("this prints too many values at once");
    const std::string place = std::string(module_[module_.place.file]) + ":" + std::to_string(module_.place.line);
    log_.sites.push_back({std::string(format), std::move(fields), place, length});
    return entry;
  }

  Field append(std::vector<ir::Value>& record, Expr value) {
    if (value.type().is_address()) value = value.with(b_.bitcast(value, module_.integer(64, false)));
    const ir::Type type = value.type();
    if (type.kind == ir::Kind::matrix) {
      Field whole = append(record, value[0U]);
      for (uint32_t column = 1; column < type.length; ++column)
        whole.components += append(record, value[column]).components;
      return whole;
    }
    if (type.extent || !(type.is_scalar() || type.is_vector())) {
      module_.refuse(module_.name_of(value.type_id()) + " cannot be printed");
    }
    const Field field{type.of_floats() ? Field::Kind::real
                      : type.is_signed ? Field::Kind::sint
                                       : Field::Kind::uint,
                      type.bits == 64 ? 2U : 1U, type.is_scalar() ? 1 : type.length};
    for (uint32_t i = 0; i < field.components; ++i) {
      const Expr scalar = type.is_scalar() ? value : value[i];
      if (type.bits == 64) {
        const Expr halves = scalar.with(b_.bitcast(scalar, module_.vector(ir::uint_type, 2)));
        record.insert(record.end(), {halves[0U], halves[1U]});
      } else {
        record.push_back(
            scalar.to(type.of_floats() ? ir::float_type : module_.integer(32, type.is_signed)).as(ir::uint_type));
      }
    }
    return field;
  }

  /// One function for each length of record keeps a checked kernel small.
  ir::FunctionId writer(bool is_failure, ir::TypeId record) {
    for (const Writer& known : writers_) {
      if (known.is_failure == is_failure && known.record == record) return known.function;
    }
    const ir::FunctionId function =
        module_.add_function(is_failure ? "log_failure" : "log_line", ir::void_type, {record});
    const Expr words(b_, module_[function].parameter(0));
    b_.inside(module_[function].body, [&] { is_failure ? write_failure(words) : write_line(words); });
    writers_.push_back({is_failure, record, function});
    return function;
  }

  void write_failure(Expr record) {
    when(equal(count(KernelLog::failures, 1), 0), [&] { copy(record, u32(KernelLog::counter_count)); });
  }

  // Once the log is full its counter is no longer increased, because a long run would make it wrap.
  void write_line(Expr record) {
    const uint32_t length = record.type().length;
    const Expr start = guarded(count(KernelLog::words_printed, 0) < KernelLog::print_capacity,
                               u32(KernelLog::print_capacity), [&] { return count(KernelLog::words_printed, length); });
    const Expr fits = start <= KernelLog::print_capacity - length;
    when(fits, [&] { copy(record, start + KernelLog::prints_start); });
    when(~fits, [&] {
      count(KernelLog::lines_dropped, 1);
      when(start < KernelLog::print_capacity,
           [&] { word(start + KernelLog::prints_start).store(u32(KernelLog::end_of_records)); });
    });
  }

  Expr count(KernelLog::Counter counter, uint32_t more) {
    return {b_, ir::atomic(b_, spv::OpAtomicIAdd, {word(u32(counter)), u32(more)})};
  }

  void copy(Expr record, Expr start) {
    for (uint32_t i = 0; i < record.type().length; ++i) word(start + i).store(record[i]);
  }

  Expr word(Expr index) {
    if (!buffer_) declare_buffer();
    return Expr(b_, buffer_)[0U][index.id()];
  }

  void declare_buffer() {
    log_.binding = ir::first_free_binding(module_);
    buffer_ = ir::word_buffer(b_, "log", log_.binding);
  }

  ir::Builder& b_;
  ir::Module& module_;
  KernelLog& log_;
  ir::Value buffer_;
  std::vector<Writer> writers_;
};

}  // namespace spvdsl::detail::passes
