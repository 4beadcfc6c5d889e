#include "runtime/gpu/loaded_stage.hpp"

#include <algorithm>

#include "core/support/text.hpp"
#include "runtime/planning/first_difference.hpp"

namespace graphlens::runtime {

using annotations::Category;

namespace {

constexpr int kMostAttempts = 3;

bool has_custom_call(std::span<const Step> steps) {
    bool found = false;
    for_each_step(
        steps, [&](const Step& step) { found = found || std::holds_alternative<CustomCall>(step.action); });
    return found;
}

}  // namespace

LoadedStage::LoadedStage(std::shared_ptr<const Stage> stage, Workshop& workshop)
    : stage_(std::move(stage)), workshop_(workshop), program_(std::make_unique<Program>(*stage_, workshop)) {
    std::vector<Segment> segments = stage_->segments;
    for (Segment& segment : segments)
        if (workshop.shared.options().eager && std::exchange(segment.is_graph, false))
            segment.reason = "eager mode was asked for";
    replace_piece(0, 0, segments);
}

LoadedStage::~LoadedStage() {
    const auto lock = exclude_captures();
    pieces_.clear();
    program_.reset();
}

void LoadedStage::replace_piece(size_t position, size_t count, const std::vector<Segment>& segments) {
    auto place = pieces_.erase(pieces_.begin() + position, pieces_.begin() + position + count);
    for (const Segment& segment : segments)
        place =
            pieces_.insert(place, {segment, annotations::segment_label(segment.name, segment.reason)}) + 1;
}

void LoadedStage::capture(size_t position) {
    Piece& piece = pieces_[position];
    const Segment segment = piece.segment;
    size_t step = segment.begin;
    try {
        const Annotation annotation(Category::graph_segment, piece.label);
        for (; step < segment.end; ++step) program_->rehearse(step);
        step = segment.begin;
        Capture capture(workshop_.stream());
        program_->submit(step, segment.end, {workshop_.stream(), true});
        piece.graph = capture.finish();
        piece.executable = instantiate(piece.graph.get());
        workshop_.shared.record([](Statistics& statistics) { ++statistics.captures; });
    } catch (const std::exception& error) {
        // The runtime's own steps break no capture, but a device-wide wait on another thread does.
        if (!has_custom_call(stage_->steps_of(segment)) && ++piece.failures < kMostAttempts) return;
        // A failure at the end, such as a stream left unjoined, names no step. Halving finds it.
        if (step == segment.end && segment.end - segment.begin > 1) {
            replace_piece(position, 1, halve(segment));
            return;
        }
        step = std::min(step, segment.end - 1);
        const std::string reason =
            stage_->steps[step].label() + " broke the capture: " + printable(error.what());
        replace_piece(position, 1, isolate(segment, step, reason));
        workshop_.shared.record([&](Statistics& statistics) {
            if (std::ranges::count(statistics.isolations, reason) == 0)
                statistics.isolations.push_back(reason);
        });
    }
}

void LoadedStage::capture_all() {
    const auto lock = exclude_captures();
    for (size_t position = 0; position < pieces_.size(); ++position)
        while (pieces_[position].segment.is_graph && !pieces_[position].executable) capture(position);
    is_captured_ = true;
}

void LoadedStage::launch_all(cudaStream_t stream) {
    for (const auto& [segment, label, graph, executable, failures] : pieces_) {
        const Annotation annotation(segment.is_graph ? Category::graph_segment : Category::eager_segment,
                                    label);
        if (!segment.is_graph) {
            size_t step = segment.begin;
            program_->submit(step, segment.end, {stream});
            continue;
        }
        program_->patch(segment, executable.get());
        check(cudaGraphLaunch(executable.get(), stream), "launching a graph");
        ++workshop_.shared.graph_launches;
    }
}

void LoadedStage::verify(cudaStream_t stream) {
    const auto snapshot = [&] {
        std::string bytes(stage_->arena.bytes, '\0');
        copy_now(bytes.data(), program_->arena(), bytes.size(), stream);
        return bytes;
    };
    std::string eager;
    {
        const Annotation annotation(Category::warm_up, "eager run for verification");
        const std::string before = snapshot();
        // Not the copy to the outputs, which the caller may have bound over the inputs.
        const auto* last =
            stage_->steps.empty() ? nullptr : std::get_if<Transfer>(&stage_->steps.back().action);
        size_t step = 0;
        program_->submit(step, stage_->steps.size() - (last != nullptr && !last->inward ? 1 : 0), {stream});
        eager = snapshot();
        copy_now(program_->arena(), before.data(), before.size(), stream);
    }
    launch_all(stream);
    const Annotation annotation(Category::warm_up, "comparison for verification");
    if (const auto difference = first_difference(*stage_, eager, snapshot())) throw VerifyError(*difference);
}

void LoadedStage::run(cudaStream_t stream) {
    if (!is_captured_) capture_all();
    if (workshop_.shared.options().verify) {
        verify(stream);
    } else {
        launch_all(stream);
    }
}

void LoadedStage::join_capture(cudaStream_t stream) const {
    std::string obstacle = stage_->host_segment.reason;
    for (const Step& step : stage_->steps)
        if (obstacle.empty()) obstacle = step.why_not_capturable();
    if (!obstacle.empty()) throw InputError("the model cannot be captured into one graph: {}", obstacle);
    const auto lock = exclude_captures();
    for (size_t step = 0; step < stage_->steps.size(); ++step) program_->rehearse(step);
    size_t step = 0;
    program_->submit(step, stage_->steps.size(), {stream, true});
}

}  // namespace graphlens::runtime
