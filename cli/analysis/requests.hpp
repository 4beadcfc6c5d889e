#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "profiler/collector/record.hpp"

/// The commands that read sources, with their options as they were typed. Each returns its exit status.
namespace graphlens::cli {

struct Request {
    std::vector<std::filesystem::path> sources;
    profiler::RecordOptions recording;
    std::string output;
    std::string format = "text";
    bool all_rows = false;

    std::optional<std::string> from;
    std::optional<std::string> to;
    std::optional<uint32_t> process;
    std::vector<uint32_t> graphs;
    std::string table;

    std::string fail_on = "warning";
    std::vector<std::filesystem::path> suppressions;
    std::optional<uint32_t> max_segments;
    std::optional<std::string> min_graph_coverage;
    std::optional<uint32_t> max_recaptures;
    std::optional<std::string> max_slowdown;
    bool fail_on_change = false;
};

int run_check(const Request& request);
int run_report(const Request& request);
int run_export(const Request& request);
int run_diff(const Request& request);

}  // namespace graphlens::cli
