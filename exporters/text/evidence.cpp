#include "exporters/text/evidence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/model/stack_queries.hpp"
#include "core/support/symbols.hpp"
#include "core/support/text.hpp"
#include "exporters/text/layout.hpp"
#include "exporters/wording.hpp"

namespace graphlens::exporters {
namespace {

using core::Call;
using core::Frame;
using core::StackId;
using core::Trace;

constexpr size_t kWidestPlace = 48;
constexpr size_t kWidestSource = 72;
constexpr size_t kNarrowestLabel = 36;

struct Line {
    std::string place;
    std::string source;
    std::string label;
    bool caller = false;
};

/// An entry point of one of NVIDIA's libraries, which hide the cause of a failure behind their own codes.
bool is_library_entry(std::string_view function) {
    constexpr std::array kPrefixes = {"cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "nccl"};
    return function.find_first_of(":(") == std::string_view::npos &&
           std::ranges::any_of(kPrefixes, [&](const char* prefix) { return function.starts_with(prefix); });
}

/// The frames below the shown line in a few words: "in cublasCreate_v2, inside the garbage collector".
/// A function that the line or its label already names is left out.
std::string folded_note(const Trace& trace, const Call& call, const Line& line, bool name_function) {
    std::string function = core::api_of(trace, call);
    const StackId shown = core::shown_part(trace, call.stack);
    for (StackId stack = call.stack; stack != shown; stack = trace.stacks[stack].caller) {
        const Frame& frame = trace.frames[trace.stacks[stack].frame];
        if (frame.language == core::Language::native && is_library_entry(frame.function))
            function = frame.function;
    }
    std::string note;
    if (name_function && (line.source + " " + line.label).find(function) == std::string::npos)
        note = "in " + function;
    if (core::in_garbage_collector(trace, call) &&
        line.label.find("garbage collector") == std::string::npos) {
        note += note.empty() ? "inside the garbage collector" : ", inside the garbage collector";
    }
    return note;
}

Line line_of(const Frame& frame, std::string label) {
    const size_t start = std::min(frame.source_text.find_first_not_of(" \t"), frame.source_text.size());
    std::string source = frame.source_text.substr(start);
    if (source.empty() && frame.line != 0) source = short_function_name(frame.function);
    return {abbreviate(printable(core::place_of(frame)), kWidestPlace),
            abbreviate(printable(source), kWidestSource), std::move(label)};
}

/// The user's frames that led to the shown one.
void add_callers(const Trace& trace, StackId shown, size_t most, std::vector<Line>& lines) {
    for (StackId at = trace.stacks[shown].caller; at && most > 0; at = trace.stacks[at].caller) {
        const Frame& frame = trace.frames[trace.stacks[at].frame];
        Line line = line_of(frame, "called from here");
        if (frame.owner != core::Owner::user || line.place == lines.back().place) continue;
        line.caller = true;
        lines.push_back(std::move(line));
        --most;
    }
}

/// Whether the same line allocates for other callers too.
bool is_in_helper(const Trace& trace, const Call& allocation) {
    const core::Stack& shown = trace.stacks[core::shown_part(trace, allocation.stack)];
    return std::ranges::any_of(trace.stacks, [&](const core::Stack& other) {
        return other.frame == shown.frame && other.caller != shown.caller;
    });
}

std::vector<Line> lines_of(const Trace& trace, const std::vector<core::Evidence>& evidence) {
    constexpr size_t kMostCallers = 3;
    std::vector<Line> lines;
    for (const core::Evidence& item : evidence) {
        const bool first = lines.empty();
        if (!item.call.stack) {
            lines.push_back({.place = "(no stack)", .label = item.label});
            continue;
        }
        Line line = line_of(trace.frames[core::shown_frame(trace, item.call)], item.label);
        const std::string note = folded_note(trace, item.call, line, first && item.role == "offender");
        if (!note.empty()) line.label += fmt::format(" ({})", note);
        lines.push_back(std::move(line));
        // A related place needs its callers only to tell it from another call on the same line.
        const std::string place = core::place_of(trace, item.call);
        const bool ambiguous = std::ranges::any_of(evidence, [&](const core::Evidence& other) {
            return other.call.stack != item.call.stack && core::place_of(trace, other.call) == place;
        });
        const size_t callers = first || ambiguous                                            ? kMostCallers
                               : item.role == "allocation" && is_in_helper(trace, item.call) ? 1
                                                                                             : 0;
        add_callers(trace, core::shown_part(trace, item.call.stack), callers, lines);
    }
    return lines;
}

void write_lines(const std::vector<Line>& lines, std::ostream& out, const TextStyle& style) {
    size_t place_width = 0;
    size_t source_width = 0;
    for (const Line& line : lines) {
        place_width = std::max(place_width, character_count(line.place));
        source_width = std::max(source_width, character_count(line.source));
    }
    const size_t source_column = 2 + place_width + 2;
    const size_t label_column = source_column + (source_width == 0 ? 0 : source_width + 2);
    const bool beside = style.width == 0 || label_column + kNarrowestLabel <= style.width;
    for (const Line& line : lines) {
        const std::string start = padded("  " + line.place, source_column) + line.source;
        const Ink ink = line.caller ? Ink::faint : Ink::plain;
        const Ink label_ink = line.caller ? Ink::faint : Ink::cyan;
        if (beside) {
            write_paragraph(out, style, {padded(start, label_column), ink}, line.label, label_column,
                            label_ink);
        } else {
            out << paint(abbreviate(start, style.width), ink, style) << '\n';
            write_paragraph(out, style, {"    ^ ", label_ink}, line.label, 6, label_ink);
        }
    }
}

std::string moment_of(const Trace& trace, const Call& call) {
    std::string text =
        fmt::format("{}, {} into the run", wall_clock(trace, call.start), duration_text(call.start));
    if (const core::ProcessId process = core::process_of(trace, call);
        process && trace.processes.size() > 1) {
        text += ", in " + process_name(trace, process);
    }
    if (call.scope) text += fmt::format(", in NVTX range \"{}\"", scope_path(trace, call.scope));
    return text;
}

}  // namespace

void write_evidence(const Trace& trace, const std::vector<core::Evidence>& evidence, std::ostream& out,
                    const TextStyle& style) {
    write_lines(lines_of(trace, evidence), out, style);
    if (evidence.empty() || !evidence[0].call) return;
    write_paragraph(out, style, {"  when: ", Ink::faint}, moment_of(trace, evidence[0].call), 8, Ink::faint);
}

}  // namespace graphlens::exporters
