#include "profiler/collector/live_records.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>
#include <vector>

namespace graphlens::profiler {
namespace {

using format::Event;

/// The records of one call, or something that stands for others. Items count from 1 in the order of their
/// first records, and 0 is none.
using Item = uint32_t;
constexpr Item kNever = ~Item{0};

/// Works out which calls need which others, and keeps all that the live ones need.
class Liveness {
public:
    Item add(const format::Record& record) {
        const Item item = item_of(record);
        add_to_ranges(record, item);
        add_to_memory(record, item);
        add_to_captures(record, item);
        add_to_graphs(record, item);
        add_to_executables(record, item);
        return item;
    }

    void mark_live() {
        for (const auto& [id, thread] : threads_) {
            for (const OpenRange& range : thread.ranges) mark(range.item);
            mark(thread.unfinished_call);
        }
        for (const auto& [stream, capture] : captures_) mark(capture.item);
        for (const auto& [handle, node] : nodes_) {
            if (node.graph != 0 && needs_[node.graph].empty()) mark(node.latest);
        }
        for (const auto& [handle, executable] : executables_) {
            mark(executable.instantiation);
            mark(executable.update);
            for (const auto& [node, patch] : executable.patches) mark(patch);
            for (const auto& [node, change] : executable.switches) mark(change);
        }
        for (const auto& [address, samples] : samples_) {
            if (std::ranges::any_of(samples, [&](Item item) { return is_live(item); })) mark(samples.back());
        }
        // Only the model knows which words are pointers, so every buffer that they can mean stays.
        std::erase_if(with_addresses_, [&](Item item) { return !is_live(item); });

        for (const Allocation& allocation : allocations_) {
            const auto user = std::ranges::lower_bound(with_addresses_, allocation.reached_from);
            if (allocation.end != kNever && (user == with_addresses_.end() || *user > allocation.end))
                continue;
            mark(allocation.item);
            mark(allocation.pool);
        }
    }

    bool is_live(Item item) const { return live_[item]; }

private:
    struct OpenRange {
        Item item;
        uint64_t id;
        std::string_view domain;
    };
    struct Thread {
        int64_t call_start = 0;
        Item call = 0;
        Item unfinished_call = 0;  ///< Its latest record is one that another of the same call will refer to.
        std::vector<OpenRange> ranges;
    };
    struct Allocation {
        Item item;
        Item reached_from;
        Item end = kNever;
        Item pool = 0;
    };
    struct Capture {
        Item item;
        uint64_t graph;
        bool broken = false;
    };
    struct Node {
        Item creation = 0;
        Item latest = 0;
        Item graph = 0;  ///< It needs nothing but its destruction.
    };
    struct Executable {
        Item instantiation = 0;
        Item update = 0;
        std::unordered_map<uint64_t, Item> patches;
        std::unordered_map<uint64_t, Item> switches;
    };
    using Addresses = std::map<uint64_t, size_t>;  ///< Into allocations_.

    Item new_item() {
        needs_.emplace_back();
        live_.push_back(false);
        return static_cast<Item>(needs_.size() - 1);
    }

    void need(Item item, Item needed) {
        if (needed != 0 && (needs_[item].empty() || needs_[item].back() != needed))
            needs_[item].push_back(needed);
    }

    void mark(Item root) {
        for (std::vector pending = {root}; !pending.empty();) {
            const Item item = pending.back();
            pending.pop_back();
            if (live_[item]) continue;
            live_[item] = true;
            pending.insert(pending.end(), needs_[item].begin(), needs_[item].end());
        }
    }

    Item item_of(const format::Record& record) {
        if (record.call() == nullptr) return new_item();
        Thread& thread = threads_[record.call()->thread()];
        if (record.call()->api() == 0) return new_item();
        if (thread.call == 0 || thread.call_start != record.call()->start()) thread.call = new_item();
        thread.call_start = record.call()->start();
        const bool leads_on = record.event_type() == Event::GraphListed ||
                              record.event_type() == Event::NodesCloned ||
                              record.event_type() == Event::HostSampled;
        thread.unfinished_call = leads_on ? thread.call : 0;
        return thread.call;
    }

    void add_to_ranges(const format::Record& record, Item item) {
        if (record.call() == nullptr) return;
        std::vector<OpenRange>& own = threads_[record.call()->thread()].ranges;
        const auto* ended = record.event_as_RangeEnded();
        if (ended == nullptr && !own.empty()) need(item, own.back().item);
        if (const auto* started = record.event_as_RangeStarted())
            own.push_back({item, started->id(), format::text(started->domain())});
        if (ended == nullptr) return;
        const auto end_in = [&](std::vector<OpenRange>& ranges) {
            const auto range = std::find_if(ranges.rbegin(), ranges.rend(), [&](const OpenRange& open) {
                return open.id == ended->id() &&
                       (open.id != 0 || open.domain == format::text(ended->domain()));
            });
            if (range == ranges.rend()) return;
            need(range->item, item);
            ranges.erase(std::prev(range.base()));
        };
        if (ended->id() == 0) {
            end_in(own);
        } else {
            for (auto& [id, thread] : threads_) end_in(thread.ranges);
        }
    }

    Addresses& addresses_of(format::MemoryKind kind) {
        return addresses_.at(kind >= format::MemoryKind::pageable      ? 2
                             : kind >= format::MemoryKind::torch_block ? 1
                                                                       : 0);
    }

    static auto starting_within(Addresses& addresses, uint64_t address, uint64_t bytes) {
        const uint64_t last = address + std::min(std::max<uint64_t>(bytes, 1) - 1, ~address);
        return std::ranges::subrange(addresses.lower_bound(address), addresses.upper_bound(last));
    }

    void add_to_memory(const format::Record& record, Item item) {
        const auto latest = static_cast<Item>(needs_.size() - 1);
        const auto end = [&](Addresses& addresses, uint64_t address, uint64_t bytes, Item release) {
            const auto gone = starting_within(addresses, address, bytes);
            for (const auto& [start, position] : gone) {
                allocations_[position].end = latest;
                need(allocations_[position].item, release);
            }
            addresses.erase(gone.begin(), gone.end());
        };
        if (const auto* made = record.event_as_Allocated()) {
            Addresses& addresses = addresses_of(made->kind());
            end(addresses, made->address(), made->kind() >= format::MemoryKind::pageable ? 1 : made->bytes(),
                0);
            addresses[made->address()] = allocations_.size();
            allocations_.push_back({item, latest});
        } else if (const auto* freed = record.event_as_Freed()) {
            end(addresses_of(freed->kind()), freed->address(), freed->bytes(), item);
        } else if (const auto* pool = record.event_as_PoolSeen()) {
            for (const auto& [start, position] :
                 starting_within(addresses_[0], pool->address(), pool->bytes()))
                allocations_[position].pool = item;
        } else if (const auto* sampled = record.event_as_HostSampled()) {
            samples_[sampled->address()].push_back(item);
            hold_addresses(item);
        }
    }

    /// A call's item may be older than an allocation that its record follows.
    void hold_addresses(Item item) {
        const Item moment = new_item();
        need(item, moment);
        with_addresses_.push_back(moment);
    }

    void add_to_captures(const format::Record& record, Item item) {
        if (const auto* began = record.event_as_CaptureBegan()) {
            captures_[began->stream()] = {item, began->graph()};
        } else if (const auto* ended = record.event_as_CaptureEnded()) {
            const auto capture = captures_.extract(ended->stream());
            if (capture) need(capture.mapped().item, item);
            if (capture && ended->status() != 0) destroy_graph(capture.mapped().graph, item);
        } else if (record.event_type() == Event::Synchronized || record.event_type() == Event::CallFailed ||
                   record.event_type() == Event::CaptureBroke) {
            const auto* broke = record.event_as_CaptureBroke();
            for (auto& [stream, capture] : captures_) {
                if (!capture.broken) need(capture.item, item);
                capture.broken = capture.broken || (broke != nullptr && broke->stream() == stream);
            }
        }
    }

    Item graph_item(uint64_t graph) {
        Item& item = graphs_[graph];
        if (item == 0) item = new_item();
        return item;
    }

    void destroy_graph(uint64_t graph, Item destruction) {
        if (const auto gone = graphs_.extract(graph)) need(gone.mapped(), destruction);
    }

    void add_to_graphs(const format::Record& record, Item item) {
        if (const auto* described = record.event_as_NodeDescribed()) {
            Node& node = nodes_[described->node()];
            if (described->is_new()) node = {item, item, graph_item(described->graph())};
            node.latest = item;
            need(item, node.creation);
            need(item, node.graph);
            for (const auto& [stream, capture] : captures_) {
                if (capture.graph == described->graph()) need(item, capture.item);
            }
            hold_addresses(item);
        } else if (const auto* cloned = record.event_as_NodesCloned()) {
            for (const format::NodeClone* clone : *cloned->clones()) {
                need(item, nodes_[clone->original()].latest);
                nodes_[clone->node()] = {item, item};
            }
        } else if (const auto* listed = record.event_as_GraphListed()) {
            list_graph(*listed, item);
        } else if (const auto* destroyed = record.event_as_GraphDestroyed()) {
            destroy_graph(destroyed->graph(), item);
        }
    }

    /// Only a listing tells which graph a clone or a body's node lives and dies with.
    void list_graph(const format::GraphListed& listed, Item item) {
        const Item graph = graph_item(listed.graph());
        need(item, graph);
        for (const format::GraphPart* part : *listed.parts()) {
            for (const format::ListedNode* member : *part->nodes()) {
                Node& node = nodes_[member->node()];
                need(item, node.latest);
                if (node.graph != graph && node.latest != 0) need(node.latest, item);
                node.graph = graph;
            }
        }
    }

    void add_to_executables(const format::Record& record, Item item) {
        if (const auto* made = record.event_as_Instantiated()) {
            executables_[made->executable()] = {item};
        } else if (const auto* updated = record.event_as_Updated();
                   updated != nullptr && updated->result() == 0) {
            executables_[updated->executable()].update = item;
            executables_[updated->executable()].patches.clear();
        } else if (const auto* patched = record.event_as_NodePatched()) {
            executables_[patched->executable()].patches[patched->node()] = item;
            hold_addresses(item);
        } else if (const auto* child = record.event_as_ChildPatched()) {
            executables_[child->executable()].patches[child->node()] = item;
        } else if (const auto* enabled = record.event_as_NodeEnabled()) {
            executables_[enabled->executable()].switches[enabled->node()] = item;
        } else if (const auto* destroyed = record.event_as_ExecutableDestroyed()) {
            if (const auto gone = executables_.extract(destroyed->executable());
                gone && gone.mapped().instantiation != 0)
                need(gone.mapped().instantiation, item);
        }
    }

    std::vector<std::vector<Item>> needs_{1};
    std::vector<bool> live_{true};
    std::unordered_map<uint32_t, Thread> threads_;
    std::vector<Allocation> allocations_;
    std::array<Addresses, 3> addresses_;  ///< The driver's, blocks, and followed host memory.
    std::unordered_map<uint64_t, std::vector<Item>> samples_;
    std::vector<Item> with_addresses_;      ///< Ascending.
    std::map<uint32_t, Capture> captures_;  ///< By stream.
    std::unordered_map<uint64_t, Item> graphs_;
    std::unordered_map<uint64_t, Node> nodes_;
    std::unordered_map<uint64_t, Executable> executables_;
};

}  // namespace

bool is_definition(const format::Record& record) {
    constexpr std::array kDefinitions = {Event::ProcessStarted, Event::DeviceSeen,
                                         Event::ThreadDefined,  Event::NameDefined,
                                         Event::FrameDefined,   Event::StacksDefined,
                                         Event::ModuleNamed,    Event::KernelDefined,
                                         Event::StreamDefined,  Event::Gap};
    return std::ranges::count(kDefinitions, record.event_type()) > 0;
}

void LiveRecords::add(const format::Record& record, std::string_view bytes) {
    constexpr std::array kPassing = {Event::LaunchBegan, Event::LaunchReturned, Event::WorkSubmitted,
                                     Event::Timings, Event::Crashed};
    constexpr size_t kLeastBytesToPrune = 4U << 20U;
    if (std::ranges::count(kPassing, record.event_type()) > 0) return;
    (is_definition(record) ? definitions_ : log_) += bytes;
    if (log_.size() > std::max(kLeastBytesToPrune, 2 * pruned_bytes_)) prune();
}

std::string LiveRecords::checkpoint() {
    prune();
    return definitions_ + log_;
}

void LiveRecords::prune() {
    Liveness liveness;
    std::vector<std::pair<std::string_view, Item>> records;
    for (std::string_view rest = log_; !rest.empty();) {
        const std::string_view bytes = format::take_record(rest);
        records.emplace_back(bytes, liveness.add(*format::GetSizePrefixedRecord(bytes.data())));
    }
    liveness.mark_live();
    std::string kept;
    for (const auto& [bytes, item] : records) {
        if (liveness.is_live(item)) kept += bytes;
    }
    log_ = std::move(kept);
    pruned_bytes_ = log_.size();
}

}  // namespace graphlens::profiler
