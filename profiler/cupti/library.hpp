#pragma once

#include <cuda.h>
#include <cupti_activity.h>
#include <cupti_callbacks.h>

#include <cstdint>
#include <string>

#include "profiler/cuda/driver.hpp"

namespace graphlens::profiler {

#define GRAPHLENS_CUPTI_FUNCTIONS(X)          \
    X(cuptiActivityDisable)                   \
    X(cuptiActivityEnable)                    \
    X(cuptiActivityFlushAll)                  \
    X(cuptiActivityGetNextRecord)             \
    X(cuptiActivityGetNumDroppedRecords)      \
    X(cuptiActivityRegisterCallbacks)         \
    X(cuptiActivityRegisterTimestampCallback) \
    X(cuptiEnableCallback)                    \
    X(cuptiFinalize)                          \
    X(cuptiGetCallbackName)                   \
    X(cuptiGetGraphNodeId)                    \
    X(cuptiGetResultString)                   \
    X(cuptiSubscribe)                         \
    X(cuptiUnsubscribe)

/// Found at run time, in the program's own copy of CUPTI if it has loaded one.
struct Cupti {
    GRAPHLENS_CUPTI_FUNCTIONS(GRAPHLENS_DECLARE_FUNCTION)
};
extern Cupti cupti;

/// Fills `cupti`, and becomes its one subscriber. Returns why it could not, or "".
std::string subscribe(CUpti_SubscriberHandle& subscriber, CUpti_CallbackFunc callback);

std::string failure_text(CUptiResult result);

/// The id that CUPTI's timings give this node. 0 in light mode.
uint64_t timing_id_of(CUgraphNode node);

}  // namespace graphlens::profiler
