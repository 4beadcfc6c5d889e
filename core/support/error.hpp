#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace graphlens {

/// Bad usage or bad input. The command exits with status 2.
class InputError : public std::runtime_error {
public:
    template <class... Args>
    explicit InputError(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// This machine cannot do it: no GPU, a missing library, no memory left. The command exits with status 3.
class MachineError : public std::runtime_error {
public:
    template <class... Args>
    explicit MachineError(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace graphlens
