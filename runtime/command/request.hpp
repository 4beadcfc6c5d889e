#pragma once

#include <span>

#include "runtime/options.hpp"

/// The commands `plan` and `run`. The latter is a second program, so both read their flags from one table.
namespace graphlens::runtime {

struct Request {
    std::filesystem::path model;
    Options options;
    std::map<std::string, std::filesystem::path> input_files;
    std::map<std::string, Shape> shapes;
    std::filesystem::path output_folder;
    int64_t iterations = 1;
    int64_t threads = 1;
};

struct Flag {
    const char* name;
    const char* value;  ///< What it takes, such as "NAME=FILE". Empty for a switch.
    const char* help;
    bool bears_on_plan;
    void (*apply)(Request&, const std::string& value);
};

std::span<const Flag> model_flags();

/// `words` are the model's path, then pairs of a flag's name and its value. Throws InputError.
Request parse_request(std::span<const std::string> words);

/// A model with a value for each of its inputs.
struct Job {
    ModelDefinition definition;
    std::vector<Tensor> inputs;
    std::vector<std::string> notes;  ///< What was assumed or made up.
};

/// Throws InputError for an unsupported operator, or an input that does not fit. It needs no GPU.
Job load_job(const Request& request);

}  // namespace graphlens::runtime
