#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "runtime/engines/engine_tag.hpp"
#include "runtime/ir/digest.hpp"
#include "runtime/tensor/tensor.hpp"

namespace graphlens::runtime {

/// Engines that must not be used, in the JSON format of cuDNN's frontend. The frontend's own matcher is not
/// called: it compares with the version it was compiled against, and a wildcard there undoes earlier
/// mismatches.
class Errata {
public:
    /// An empty path gives no rules. Throws InputError.
    explicit Errata(const std::filesystem::path& file);

    /// The id of the first rule that blocks the engine. Both shapes have their channels second.
    std::optional<std::string> blocking_rule(const EngineTag& tag, const Shape& input, const Shape& filter,
                                             uint64_t cudnn_version) const;
    Digest digest() const { return digest_; }

private:
    struct Rule {
        std::string id;
        EngineTag tag;
        uint64_t first_version = 0;
        uint64_t end_version = 0;  ///< The first that is not affected.
        Shape input;               ///< Empty matches every shape, and -1 every extent.
        Shape filter;
    };

    std::vector<Rule> rules_;
    Digest digest_;
};

}  // namespace graphlens::runtime
