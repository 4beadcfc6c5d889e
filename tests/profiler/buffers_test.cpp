// The recorder's parts that threads share, or that decide what is timed. Run these under ThreadSanitizer too.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>
#include <vector>

#include "core/support/files.hpp"
#include "profiler/cupti/gate.hpp"
#include "profiler/cupti/sampler.hpp"
#include "profiler/recorder/prebuilt.hpp"
#include "profiler/spool/spool.hpp"
#include "profiler/stacks/stack_memo.hpp"

namespace graphlens::profiler {
namespace {

TEST(Spool, CarriesMoreThanItHoldsInOrder) {
    const TemporaryFolder folder;
    const int lock = open(folder.path().c_str(), O_RDONLY);
    ASSERT_EQ(flock(lock, LOCK_EX), 0);
    Spool* spool = Spool::create(folder.path());
    std::string sent;
    for (uint64_t i = 0; sent.size() < 3 * Spool::kRingBytes; ++i)
        sent.append(1 + (i * 7919 % 50'000), static_cast<char>(i));
    std::thread writer([&] {
        for (size_t at = 0; at < sent.size(); at += 10'007)
            spool->write(std::string_view(sent).substr(at, 10'007), folder.path());
    });
    std::string received;
    while (received.size() < sent.size() && spool->stop == Stop::running) spool->drain(received);
    writer.join();
    EXPECT_TRUE(received == sent);
    spool->close();
    close(lock);
}

template <class Event>
void expect_valid_with_any_tail(Prebuilt<Event> launch) {
    for (const uint32_t bytes : {0, 1, 8, 32'764, 13, 0}) {
        const std::span<uint8_t> tail = launch.resize_tail(bytes);
        EXPECT_EQ(std::ranges::count(tail, 0), bytes);
        std::ranges::fill(tail, 7);
        launch.event().mutate_stream(bytes);
        std::string_view rest = launch.stamped({1, 2, 3, 4, 5});
        const format::Record* record = format::verified_record(format::take_record(rest));
        ASSERT_NE(record, nullptr);
        EXPECT_EQ(rest, "");
        EXPECT_EQ(record->call()->api(), 5);
        const auto& event = *static_cast<const Event*>(record->event());
        EXPECT_EQ(event.stream(), bytes);
        const auto& arguments = *event.operation()->arguments();
        EXPECT_EQ(std::vector(arguments.begin(), arguments.end()), std::vector<uint8_t>(bytes, 7));
    }
}

TEST(Prebuilt, StaysAValidRecordWhateverItsTail) {
    expect_valid_with_any_tail(FrequentRecords().eager_kernel);
    expect_valid_with_any_tail(FrequentRecords().captured_kernel);
}

TEST(Spool, StopsWhenItIsFullAndItsCollectorIsGone) {
    const TemporaryFolder folder;
    Spool* spool = Spool::create(folder.path());
    EXPECT_FALSE(spool->write(std::string(Spool::kRingBytes + 1, 'x'), folder.path()));
    EXPECT_EQ(spool->stop, Stop::collector_stalled);
    spool->close();
}

TEST(StackMemo, KnowsAStackOnlyWhileEveryReturnAddressIsInPlace) {
    std::vector<uintptr_t> stack(100'000);
    const auto base = reinterpret_cast<uintptr_t>(stack.data());
    StackMemo memo;
    // Three frames, of which the middle one has this many words.
    const auto call_from = [&](uintptr_t caller, size_t words, uint32_t id) {
        stack[1] = 0x1001;
        stack[1 + words] = caller + 1;
        const auto top = [&](size_t word) { return base + word * sizeof(uintptr_t); };
        const std::array<NativeFrame, 3> frames = {
            {{0x500, top(2)}, {0x1000, top(2 + words)}, {caller, top(4 + words)}}};
        const uint32_t known = memo.find(base, 7);
        if (known == 0) memo.remember(base, 7, frames, id);
        return known;
    };
    EXPECT_EQ(call_from(0x2000, 10, 1), 0);
    EXPECT_EQ(call_from(0x3000, 10, 2), 0);
    EXPECT_EQ(call_from(0x2000, 10, 1), 1);
    EXPECT_EQ(call_from(0x3000, 10, 2), 2);
    EXPECT_EQ(memo.find(base, 8), 0);
    stack[11] = 0;
    EXPECT_EQ(call_from(0x2000, 90'000, 3), 0);
    EXPECT_EQ(call_from(0x3000, 90'000, 4), 0);
}

TEST(Gate, SwitchesOnlyWhileNoCallIsInside) {
    Gate gate;
    int setting = 0;
    std::atomic<int> changes_seen{0};
    std::vector<std::thread> threads(4);
    for (std::thread& thread : threads) {
        thread = std::thread([&] {
            for (int i = 0; i < 2000; ++i) {
                gate.alone([&] { ++setting; });
                gate.enter();
                const int before = setting;
                std::this_thread::yield();
                changes_seen += setting != before ? 1 : 0;
                gate.leave();
            }
        });
    }
    for (std::thread& thread : threads) thread.join();
    EXPECT_EQ(changes_seen, 0);
    EXPECT_GT(setting, 0);
}

/// n for a launch whose nodes are timed, w for one that is timed as a whole, and - for neither.
std::string launch(Sampler& sampler, uint64_t executable, size_t count, uint64_t timed_nodes = 0) {
    std::string kinds;
    while (kinds.size() < count) {
        const Tracing tracing = sampler.for_launch(executable, timed_nodes);
        sampler.launched(executable, tracing);
        kinds += tracing.times_nodes() ? 'n' : tracing.launches ? 'w' : '-';
    }
    return kinds;
}

TEST(Sampler, TimesTheNodesOfEachGraphFirstAndThenSeldom) {
    Sampler sampler;
    EXPECT_EQ(launch(sampler, 1, 12), "nnnnnnnnn-ww");
    const std::string later = launch(sampler, 1, 100'000);
    EXPECT_NE(later.find("wnnnnn-w", 80'000), std::string::npos);
    EXPECT_GT(std::ranges::count(later, 'w'), 99'800);
    EXPECT_EQ(launch(sampler, 2, 1), "n");
    sampler.forget(1);
    EXPECT_EQ(launch(sampler, 1, 1), "n");
}

TEST(Sampler, RationsBurstsByTheNodesThatWereTimed) {
    Sampler sampler;
    EXPECT_EQ(launch(sampler, 1, 10), "nnnnnnnnn-");
    EXPECT_EQ(launch(sampler, 1, 2000, Sampler::kNodesForAllBursts), std::string(2000, 'w'));
    EXPECT_EQ(launch(sampler, 2, 6, Sampler::kNodesForAllBursts), "nnn-ww");
    EXPECT_FALSE(sampler.is_out_of_nodes());
    EXPECT_EQ(launch(sampler, 3, 3, Sampler::kMostNodes), "www");
    EXPECT_TRUE(sampler.is_out_of_nodes());
}

TEST(Sampler, TimesEverFewerLaunchesOfALongRun) {
    Sampler sampler;
    EXPECT_LT(std::ranges::count(launch(sampler, 1, Sampler::kTimingsInFull), '-'), 10);
    const std::string next = launch(sampler, 1, 2'000'000);
    const std::string later = launch(sampler, 1, 2'000'000);
    EXPECT_LT(std::ranges::count(next, 'w'), 25'000);
    EXPECT_LT(2 * std::ranges::count(later, 'w'), std::ranges::count(next, 'w'));
    EXPECT_NE(later.find(std::string(Sampler::kStretch, 'w'), 1'000'000), std::string::npos);
}

TEST(Sampler, MakesUpForLaunchesThatOtherThreadsKeptFromBeingTraced) {
    Sampler sampler;
    for (int i = 0; i < 50; ++i) sampler.launched(1, {.launches = true});
    EXPECT_EQ(launch(sampler, 1, 10), "nnnnnnnnn-");
}

TEST(Sampler, TimesEagerWorkInStretches) {
    Sampler sampler;
    std::string timed;
    while (timed.size() < 1'000'000) timed += sampler.for_eager_work() ? 't' : '-';
    EXPECT_GE(timed.find('-'), Sampler::kFirstStretch);
    EXPECT_NE(timed.find(std::string(Sampler::kStretch, 't'), 900'000), std::string::npos);
    EXPECT_LT(std::ranges::count(timed, 't'), 50'000);
}

}  // namespace
}  // namespace graphlens::profiler
