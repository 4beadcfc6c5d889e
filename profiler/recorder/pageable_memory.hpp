#pragma once

#include <cstddef>
#include <cstdint>

/// Gives ordinary host memory a life in the trace, from the moment that a graph depends on it.
namespace graphlens::profiler {

class ThreadRecorder;

/// Records the memory as a buffer: part of one of this thread's frames, or else of the heap, whose release is
/// then recorded as it happens. Call it holding no lock.
void follow_pageable(ThreadRecorder& thread, uint64_t address, uint64_t bytes);

/// Records a followed address as freed if it was in a frame that has returned.
void check_stack_frame(ThreadRecorder& thread, uint64_t address);

/// Copies memory that may not be mapped.
bool read_own_memory(uint64_t address, void* destination, size_t bytes);

}  // namespace graphlens::profiler
