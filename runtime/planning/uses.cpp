#include "runtime/planning/uses.hpp"

#include <algorithm>

namespace graphlens::runtime {

Uses::Uses(Block& block, const Values& results)
    : block_(block), results_(results.begin(), results.end()), removed_(block.size()) {
    for (size_t position = 0; position < block.size(); ++position)
        for (const Value& value : block[position].reads()) readers_[owner_of(value)].insert(position);
}

bool Uses::can_move(size_t from, size_t to) const {
    Values variables = block_[from].reads();
    std::erase_if(variables, [](const Value& value) { return !value->is_variable; });
    for (size_t between = from + 1; !variables.empty() && between < to; ++between) {
        const Values written = block_[between].writes();
        if (std::ranges::find_first_of(written, variables) != written.end()) return false;
    }
    return true;
}

void Uses::replace(size_t position, decltype(Step::action) action) {
    for (const Value& value : block_[position].reads()) readers_[owner_of(value)].erase(position);
    block_[position].action = std::move(action);
    for (const Value& value : block_[position].reads()) readers_[owner_of(value)].insert(position);
}

void Uses::remove(size_t position) {
    for (const Value& value : block_[position].reads()) readers_[owner_of(value)].erase(position);
    removed_[position] = true;
}

void Uses::compact() {
    Block kept;
    for (size_t position = 0; position < block_.size(); ++position)
        if (!removed_[position]) kept.push_back(std::move(block_[position]));
    block_ = std::move(kept);
}

}  // namespace graphlens::runtime
