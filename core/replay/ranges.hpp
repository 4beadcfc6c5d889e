#pragma once

#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "core/format/records.hpp"
#include "core/model/trace.hpp"

namespace graphlens::core::replay {

/// One process's NVTX ranges.
class Ranges {
public:
    /// Ranges that a thread opens inside this many others are left out.
    static constexpr size_t kMostNesting = 128;

    explicit Ranges(Trace& trace) : trace_(trace) {}

    void start(const Call& call, const format::RangeStarted& range);
    void end(const Call& call, const format::RangeEnded& range);
    void end_all(Time time);

    ScopeId scope_of(ThreadId thread) const;
    ScopeId intern(ScopeId parent, const std::string& name, annotations::Category category);

private:
    struct Open {
        std::string domain;
        uint64_t id;
        ScopeId scope;
        size_t range;
    };
    struct Nest {
        std::vector<Open> open;
        size_t left_out = 0;
    };

    Trace& trace_;
    std::unordered_map<ThreadId, Nest> threads_;
    std::unordered_map<uint64_t, ThreadId> started_by_;
    std::map<std::tuple<ScopeId, annotations::Category, std::string>, ScopeId> scopes_;
};

}  // namespace graphlens::core::replay
