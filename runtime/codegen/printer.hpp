#pragma once

#include <fmt/core.h>

#include <map>
#include <set>

#include "runtime/codegen/kernel_source.hpp"
#include "runtime/ir/loop_nest.hpp"

namespace graphlens::runtime {

std::string_view storage_name(DataType type);

/// The variable that holds an instruction's result, or that element of it if it is a vector.
std::string result_name(const LoopNest& nest, size_t instruction, int64_t position = 0);
/// The result as one Vector of `storage`.
std::string result_as_vector(const LoopNest& nest, size_t instruction, DataType storage, int64_t width);

/// Writes the body of one kernel.
class Printer {
public:
    template <class... Args>
    void line(fmt::format_string<Args...> format, Args&&... args) {
        text_ += fmt::format(format, std::forward<Args>(args)...) + '\n';
    }

    /// Computes the nest's row `row`, sharing it between lanes numbered `lane`, and stores to the array
    /// `out`.
    void print_row(const LoopNest& nest, std::string_view out);
    /// Computes its instructions at `row` and `column`, except fetches whose text is given.
    void print_point(const LoopNest& nest, const std::map<size_t, std::string>& given = {});
    /// Stores the nest's element at its offset in the array `out`.
    void print_store(const LoopNest& nest, std::string_view out);
    /// A Vector of the elements as they are stored.
    std::string fetch_text(const LoopNest& nest, size_t which);
    /// Makes it a parameter of the kernel, unless it is on chip.
    std::string name_of_source(const Value& source);

    /// Puts the signature around the body. The text of `launch` holds further definitions that it needs.
    KernelSource finish(KernelSource launch, const ValueInfo& output,
                        const std::vector<const Node*>& origins);

    std::map<Value, std::string> on_chip;  ///< Values that are arrays of the kernel, by name.
    std::set<Value> loaded_early;          ///< Constants that need no prefetch.
    bool writes_sources = false;
    /// Arrays on chip, and the output, hold only the lane's own elements: one for each trip of a loop.
    bool is_in_registers = false;
    bool approximates_softmax = false;  ///< To a few units in the last place of float32.
    std::string attributes;

private:
    void print_body(const LoopNest& nest, size_t loop, const std::map<size_t, std::string>& given = {});
    void print_reduction(const LoopNest& nest, size_t which, int64_t lanes);
    void open_loop(const LoopNest& nest, size_t which, int64_t lanes);

    std::string text_;
    std::vector<Value> sources_;
};

}  // namespace graphlens::runtime
