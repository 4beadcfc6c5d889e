#include "runtime/planning/uses.hpp"

#include <algorithm>

namespace graphlens::runtime {

Uses::Uses(Block& block, const Values& results)
    : block_(block), results_(results.begin(), results.end()), removed_(block.size()) {
    for (size_t position = 0; position < block.size(); ++position) note(position);
}

void Uses::note(size_t position) {
    for (const Value& value : block_[position].reads()) readers_[owner_of(value)].insert(position);
    for (const Value& value : block_[position].writes()) writers_[value] = position;
}

std::optional<size_t> Uses::only_reader(const Value& value) {
    const std::set<size_t>& all = readers_[value];
    return all.size() == 1 && !is_result(value) ? std::optional(*all.begin()) : std::nullopt;
}

std::optional<size_t> Uses::writer(const Value& value) const {
    const auto found = writers_.find(value);
    return found == writers_.end() ? std::nullopt : std::optional(found->second);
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
    note(position);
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
