// Any bytes give an Error, or an array that fills its shape and that writing and reading again leave as it is.
#include "tools/spvdsl/npy.hpp"

#include "finding.hpp"
#include "spvdsl/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace spvdsl;
  tool::Array array;
  try {
    array = tool::read_npy({data, size});
  } catch (const Error&) {
    return 0;
  }
  const tool::Array again = tool::read_npy(tool::write_npy(array));
  if (array.bytes.size() != tool::size_in_bytes(*array.type, array.shape)) {
    fuzz::report_finding({data, size}, "the elements do not fill the shape");
  }
  if (again.type != array.type || again.shape != array.shape || again.bytes != array.bytes) {
    fuzz::report_finding({data, size}, "writing and reading changed the array");
  }
  return 0;
}
