#include "core/replay/ranges.hpp"

#include <algorithm>

namespace graphlens::core::replay {

using annotations::Category;

void Ranges::start(const Call& call, const format::RangeStarted& range) {
    Nest& nest = threads_[call.thread];
    if (nest.open.size() == kMostNesting) {
        nest.left_out += range.id() == 0 ? 1 : 0;
        return;
    }
    const std::string_view domain = format::text(range.domain());
    const bool ours =
        domain == annotations::kDomain && range.category() <= static_cast<uint32_t>(Category::warm_up);
    const ScopeId scope = intern(call.scope, range.name()->str(),
                                 ours ? static_cast<Category>(range.category()) : Category::none);
    nest.open.push_back({std::string(domain), range.id(), scope, trace_.ranges.size()});
    trace_.ranges.push_back({scope, call.thread, call.start, call.start});
    if (range.id() != 0) started_by_[range.id()] = call.thread;
}

void Ranges::end(const Call& call, const format::RangeEnded& range) {
    const auto starter = started_by_.extract(range.id());
    Nest& nest = threads_[starter ? starter.mapped() : call.thread];
    if (range.id() == 0 && nest.left_out > 0) {
        --nest.left_out;
        return;
    }
    const auto ended = std::find_if(nest.open.rbegin(), nest.open.rend(), [&](const Open& open) {
        return open.id == range.id() && (open.id != 0 || open.domain == format::text(range.domain()));
    });
    if (ended == nest.open.rend()) return;
    trace_.ranges[ended->range].end = std::max(call.start, trace_.ranges[ended->range].start);
    // Ranges of other domains may outlast it, and are then no longer inside it.
    for (auto next = nest.open.erase(std::prev(ended.base())); next != nest.open.end(); ++next) {
        const Scope scope = trace_.scopes[next->scope];
        next->scope = intern(next == nest.open.begin() ? ScopeId{} : std::prev(next)->scope, scope.name,
                             scope.category);
    }
}

void Ranges::end_all(Time time) {
    for (const auto& [thread, nest] : threads_) {
        for (const Open& open : nest.open)
            trace_.ranges[open.range].end = std::max(time, trace_.ranges[open.range].start);
    }
    threads_.clear();
}

ScopeId Ranges::scope_of(ThreadId thread) const {
    const auto nest = threads_.find(thread);
    return nest == threads_.end() || nest->second.open.empty() ? ScopeId{} : nest->second.open.back().scope;
}

ScopeId Ranges::intern(ScopeId parent, const std::string& name, Category category) {
    ScopeId& scope = scopes_[{parent, category, name}];
    if (!scope) scope = trace_.scopes.add({parent, name, category});
    return scope;
}

}  // namespace graphlens::core::replay
