// An input is the label of a node in one of the driver's DOT dumps.
#include "core/dot/node_label.hpp"
#include "core/support/error.hpp"
#include "tests/fuzz/fuzzer.hpp"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    for (const char* shape : {"record", "rectangle", "octagon", "trapezium"}) {
        try {
            graphlens::core::parse_node_label({reinterpret_cast<const char*>(data), size}, shape);
        } catch (const graphlens::InputError&) {
            continue;
        }
    }
    return 0;
}
