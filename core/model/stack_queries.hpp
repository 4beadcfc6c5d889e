#pragma once

#include <string>
#include <vector>

#include "core/model/trace.hpp"

namespace graphlens::core {

/// A stack's frames, innermost first.
std::vector<FrameId> frames_of(const Trace& trace, StackId stack);

/// A call's frames, innermost first, up to the first of the program's functions that also led to `outer`.
std::vector<FrameId> frames_below(const Trace& trace, const Call& call, const Call& outer);

/// The part of a stack that starts at the line to show first: the innermost frame of the user's own code or,
/// with none, of an installed package. With neither, the whole stack.
StackId shown_part(const Trace& trace, StackId stack);

/// The frame at which shown_part starts. None for a call without a stack.
FrameId shown_frame(const Trace& trace, const Call& call);

/// "serve.py:41" or, without line tables, the function or the binary and offset.
std::string place_of(const Frame& frame);

/// The place of a call's shown frame. Unlike a FrameId, it is the same for all calls on one line.
std::string place_of(const Trace& trace, const Call& call);

/// The same or, for a thread that runs only library code, as autograd's does, "thread pt_autograd_0".
std::string place_or_thread(const Trace& trace, const Call& call);

/// The place of a call that comes from the user's own code, else "".
std::string users_place(const Trace& trace, const Call& call);

/// What reports call this work: its operator_name, else its users_place.
std::string work_name(const Trace& trace, const Call& call);

/// The name of the CUDA function, or "".
const std::string& api_of(const Trace& trace, const Call& call);

ProcessId process_of(const Trace& trace, const Call& call);

bool in_garbage_collector(const Trace& trace, const Call& call);

}  // namespace graphlens::core
