#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

/// The little of Python's stable C API that the hooks need, found at run time. All of it needs the GIL.
namespace graphlens::profiler::python {

/// Finds the API in this process. Call it holding no lock.
bool load_api();

/// Has the main thread run `task` between two bytecodes. Needs no GIL.
bool run_on_main_thread(int (*task)(void*));

/// A counted reference. An operation that fails clears Python's error and gives a null Object, on which every
/// operation gives null again.
class Object {
public:
    Object() = default;
    Object(const Object& other) : Object(borrow(other.pointer_)) {}
    Object(Object&& other) noexcept : pointer_(std::exchange(other.pointer_, nullptr)) {}
    Object& operator=(Object other) noexcept {
        std::swap(pointer_, other.pointer_);
        return *this;
    }
    ~Object();

    static Object borrow(const void* pointer);
    static Object import(const char* module);
    /// The module if the program has imported it.
    static Object imported(const char* module);
    static Object string(const char* text);
    static Object tuple(std::initializer_list<Object> items);

    /// A Python function that passes its arguments to `body` and returns None.
    using Body = void (*)(const Object& arguments, const Object& keywords);
    static Object function(const char* name, Body body);

    explicit operator bool() const { return pointer_ != nullptr; }
    const void* address() const { return pointer_; }

    Object attribute(const char* name) const;
    void set_attribute(const char* name, const Object& value) const;
    Object item(const char* key) const;
    Object call(std::initializer_list<Object> arguments = {}) const;
    std::vector<Object> elements() const;
    std::string text() const;
    uint64_t integer() const;

private:
    static Object own(void* pointer);

    void* pointer_ = nullptr;
};

}  // namespace graphlens::profiler::python
