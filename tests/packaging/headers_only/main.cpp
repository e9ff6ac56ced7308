// Writes a traced kernel's SPIR-V to the file named by the argument.
#include <fstream>
#include <spvdsl/spvdsl.hpp>

spvdsl::Module traced_saxpy();

int main(int argc, char** argv) {
  if (argc != 2) return 1;
  const std::vector<uint32_t> words = traced_saxpy().spirv(spvdsl::Target::vulkan(1, 3));
  std::ofstream file(argv[1], std::ios::binary);
  file.write(reinterpret_cast<const char*>(words.data()),
             static_cast<std::streamsize>(words.size() * sizeof(uint32_t)));
  return file.flush() ? 0 : 1;
}
