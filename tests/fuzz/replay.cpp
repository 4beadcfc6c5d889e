// Stands in for libFuzzer: it runs the files that it is given, and fails if there are none.
#include <iostream>
#include <span>

#include "core/support/files.hpp"
#include "tests/fuzz/fuzzer.hpp"

int main(int count, char** arguments) {
    for (const char* path : std::span(arguments + 1, count - 1)) {
        std::cerr << path << '\n';
        const std::string input = graphlens::read_file(path);
        LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(input.data()), input.size());
    }
    return count > 1 ? 0 : 1;
}
