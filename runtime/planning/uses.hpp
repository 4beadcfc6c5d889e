#pragma once

#include <map>
#include <set>

#include "runtime/ir/builder.hpp"

namespace graphlens::runtime {

/// Which steps of a block read each value, kept up to date while passes rewrite the block.
class Uses {
public:
    /// `results` are read after the block.
    Uses(Block& block, const Values& results);

    Step& step(size_t position) { return block_[position]; }
    size_t size() const { return block_.size(); }
    bool is_removed(size_t position) const { return removed_[position]; }
    bool is_result(const Value& value) const { return results_.contains(value); }
    bool is_needed(const Value& value) { return is_result(value) || !readers_[value].empty(); }
    std::set<size_t> readers(const Value& value) { return readers_[value]; }
    /// The position of the step that reads it, unless there are others or it is a result.
    std::optional<size_t> only_reader(const Value& value);
    /// The position of the step that writes it, if that is in this block. It must be no variable.
    std::optional<size_t> writer(const Value& value) const;
    /// Null if there is no such step, or it does something else.
    template <class Action>
    const Action* action_at(std::optional<size_t> position) const {
        return !position || removed_[*position] ? nullptr : std::get_if<Action>(&block_[*position].action);
    }
    /// Whether the step at `from` would read the same if it ran just before the one at `to`.
    bool can_move(size_t from, size_t to) const;

    void replace(size_t position, decltype(Step::action) action);
    void remove(size_t position);
    /// Erases the removed steps from the block, which ends this object's use.
    void compact();

private:
    void note(size_t position);

    Block& block_;
    std::set<Value> results_;
    std::map<Value, std::set<size_t>> readers_;
    std::map<Value, size_t> writers_;
    std::vector<bool> removed_;
};

}  // namespace graphlens::runtime
