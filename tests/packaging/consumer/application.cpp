// The argument is the factor that the shaders should have been built with.
#include <cstdio>
#include <cstdlib>

int transform(int number);

int main(int argc, char** argv) {
  const int factor = argc == 2 ? std::atoi(argv[1]) : 0;
  const int result = transform(2), expected = (2 + 1) * 2 * factor * factor + 7;
  std::printf("got %d, expected %d\n", result, expected);
  return result == expected ? 0 : 1;
}
