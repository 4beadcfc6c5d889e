#include <map>
#include <set>

#include "core/checks/check.hpp"
#include "core/checks/support/access.hpp"

namespace graphlens::core::checks {
namespace {

constexpr size_t kLeastCaptures = 4;
constexpr uint64_t kLeastNoted = uint64_t{32} << 20U;
constexpr uint64_t kLeastWarned = uint64_t{256} << 20U;

/// Memory that is held for one pool, or for one graph that has no pool.
struct Pool {
    std::string name;
    std::set<CaptureId> captures;
    uint64_t bytes = 0;
    uint64_t in_use = 0;  ///< By tensors that the program still holds, which no sharing would save.
};

/// For each buffer, the one capture whose graph alone uses it and never frees it.
std::vector<CaptureId> sole_users(const Trace& trace) {
    std::vector<CaptureId> users(trace.buffers.size());
    std::vector<bool> excluded(trace.buffers.size());
    for (const Node& node : trace.nodes) {
        const Operation& operation = trace.operations[node.operation];
        const CaptureId capture = trace.graphs[node.graph].capture;
        for (const Use& use : operation.uses) {
            CaptureId& user = users[use.buffer.index];
            if (operation.kind == NodeKind::free || !capture || (user && user != capture))
                excluded[use.buffer.index] = true;
            user = excluded[use.buffer.index] ? CaptureId{} : capture;
        }
    }
    return users;
}

std::vector<Pool> pools_of(const Trace& trace, const Facts& facts, ProcessId process, Order moment,
                           const std::vector<CaptureId>& users) {
    std::map<std::pair<uint64_t, CaptureId>, Pool> pools;
    std::map<BufferId, Pool*> pool_of;
    for (const BufferId id : trace.buffers.ids()) {
        const Buffer& buffer = trace.buffers[id];
        if (buffer.process != process || !buffer.live_at(moment) || !buffer.releases.empty() ||
            on_host(trace, id))
            continue;
        if (const auto around = pool_of.find(buffer.backing); around != pool_of.end())
            around->second->in_use += buffer.bytes;
        const uint64_t number = buffer.pool.value_or(0);
        const bool scratch =
            users[id.index] && (buffer.kind == MemoryKind::graph_owned || facts.work_on(id).empty());
        const CaptureId capture = number != 0 ? buffer.capture : scratch ? users[id.index] : CaptureId{};
        if (buffer.backing || !capture || !succeeded(trace.captures[capture])) continue;
        Pool& pool = pools[{number, number != 0 ? CaptureId{} : capture}];
        const std::string owner = graph_name(trace, trace.captures[capture].graph);
        if (pool.name.empty())
            pool.name = (number != 0                              ? "the pool of "
                         : buffer.kind == MemoryKind::graph_owned ? "the allocation nodes of "
                                                                  : "the buffers of ") +
                        owner;
        pool.captures.insert(capture);
        pool.bytes += buffer.bytes;
        pool_of[id] = &pool;
    }
    std::vector<Pool> sorted;
    sorted.reserve(pools.size());
    for (auto& [key, pool] : pools) sorted.push_back(std::move(pool));
    std::ranges::stable_sort(sorted, std::greater{}, &Pool::bytes);
    return sorted;
}

bool run_side_by_side(const Trace& trace, const Facts& facts, const std::set<CaptureId>& captures) {
    const auto among = [&](LaunchId launch) {
        return captures.contains(trace.graphs[trace.launches[launch].graph].capture);
    };
    return std::ranges::any_of(facts.unordered.launches, [&](const Unordered::Launches& pair) {
        return among(pair.earlier) && among(pair.later);
    });
}

Finding describe_growth(const Trace& trace, const Facts& facts, const std::vector<Pool>& pools,
                        const std::set<CaptureId>& captures, uint64_t total) {
    constexpr size_t kMostShown = 4;
    uint64_t spare = 0;
    for (const Pool& pool : std::span(pools).subspan(1))
        spare += pool.bytes - std::min(pool.in_use, pool.bytes);
    const bool concurrent = run_side_by_side(trace, facts, captures);
    const Capture& last = trace.captures[*captures.rbegin()];
    Finding finding{
        .severity = spare >= kLeastWarned && !concurrent ? Severity::warning : Severity::note,
        .message = fmt::format("memory grew with each of {} captures, to {} in {}", captures.size(),
                               format_bytes(total), count_of(pools.size(), "pool")),
        .graph = last.graph};
    if (concurrent) {
        finding.message += ". The graphs run side by side, so they need their own";
        finding.fix = "share a pool among those that never run at the same time";
    } else if (pools.size() == 1) {
        finding.fix =
            "capture the largest size first, so that the others fit in its memory, and keep only the outputs "
            "that are needed";
    } else {
        finding.message +=
            fmt::format(". The graphs run one at a time, and sharing could save {}", format_bytes(spare));
        finding.fix =
            dialect_of(trace, last.begin) == Dialect::pytorch
                ? "pass one torch.cuda.graph_pool_handle() as pool= to every capture, largest size first"
                : "free each graph's allocations inside the graph, or let all graphs use one workspace of "
                  "the largest size";
    }
    for (const Pool& pool : std::span(pools).first(std::min(pools.size(), kMostShown))) {
        finding.evidence.push_back({"capture", fmt::format("{} in {}", format_bytes(pool.bytes), pool.name),
                                    trace.captures[*pool.captures.begin()].begin});
    }
    return finding;
}

}  // namespace

Findings graph_memory(const Trace& trace, const Facts& facts) {
    Findings findings;
    if (trace.captures.size() < kLeastCaptures) return findings;
    std::map<ProcessId, Order> last_ends;
    for (const Capture& capture : trace.captures) {
        if (succeeded(capture)) last_ends[process_of(trace, capture.begin)] = capture.end.order;
    }
    const std::vector<CaptureId> users = sole_users(trace);
    for (const auto& [process, moment] : last_ends) {
        const std::vector<Pool> pools = pools_of(trace, facts, process, moment, users);
        std::set<CaptureId> captures;
        uint64_t total = 0;
        for (const Pool& pool : pools) {
            captures.insert(pool.captures.begin(), pool.captures.end());
            total += pool.bytes;
        }
        if (captures.size() >= kLeastCaptures && total >= kLeastNoted)
            findings.push_back(describe_growth(trace, facts, pools, captures, total));
    }
    return findings;
}

}  // namespace graphlens::core::checks
