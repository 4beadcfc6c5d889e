#include "profiler/python/api.hpp"

#include <dlfcn.h>
#include <sys/types.h>

#include <algorithm>

namespace graphlens::profiler::python {
namespace {

/// PyMethodDef, with the body that it stands for.
struct Method {
    const char* name;
    void* (*entry)(void* self, void* arguments, void* keywords);
    int flags;
    const char* documentation;
    Object::Body body;
};

#define PYTHON_FUNCTIONS(X)                                     \
    X(int, Py_IsInitialized, ())                                \
    X(int, Py_AddPendingCall, (int (*)(void*), void*))          \
    X(void, Py_IncRef, (const void*))                           \
    X(void, Py_DecRef, (void*))                                 \
    X(void*, Py_BuildValue, (const char*, ...))                 \
    X(void, PyErr_Clear, ())                                    \
    X(void*, PyImport_ImportModule, (const char*))              \
    X(void*, PyImport_GetModuleDict, ())                        \
    X(void*, PyObject_GetAttrString, (void*, const char*))      \
    X(int, PyObject_SetAttrString, (void*, const char*, void*)) \
    X(void*, PyObject_CallObject, (void*, void*))               \
    X(void*, PyObject_GetIter, (void*))                         \
    X(void*, PyIter_Next, (void*))                              \
    X(void*, PyMapping_GetItemString, (void*, const char*))     \
    X(void*, PyTuple_New, (ssize_t))                            \
    X(int, PyTuple_SetItem, (void*, ssize_t, void*))            \
    X(void*, PyUnicode_FromString, (const char*))               \
    X(const char*, PyUnicode_AsUTF8AndSize, (void*, ssize_t*))  \
    X(void*, PyLong_FromVoidPtr, (void*))                       \
    X(void*, PyLong_AsVoidPtr, (void*))                         \
    X(void*, PyCFunction_NewEx, (Method*, void*, void*))

struct Api {
#define DECLARE(result, name, parameters) \
    result(*name) parameters = nullptr;  // NOLINT(bugprone-macro-parentheses)
    PYTHON_FUNCTIONS(DECLARE)
};
Api api;

}  // namespace

bool load_api() {
    bool complete = true;
#define LOAD(result, name, parameters)                                           \
    api.name = reinterpret_cast<decltype(api.name)>(dlsym(RTLD_DEFAULT, #name)); \
    complete = complete && api.name != nullptr;
    PYTHON_FUNCTIONS(LOAD)
    return complete;
}

bool run_on_main_thread(int (*task)(void*)) {
    return api.Py_IsInitialized() != 0 && api.Py_AddPendingCall(task, nullptr) == 0;
}

Object::~Object() {
    if (pointer_ != nullptr) api.Py_DecRef(pointer_);
}

Object Object::own(void* pointer) {
    if (pointer == nullptr) api.PyErr_Clear();
    Object object;
    object.pointer_ = pointer;
    return object;
}

Object Object::borrow(const void* pointer) {
    if (pointer == nullptr) return {};
    api.Py_IncRef(pointer);
    return own(const_cast<void*>(pointer));
}

Object Object::import(const char* module) { return own(api.PyImport_ImportModule(module)); }

Object Object::imported(const char* module) { return borrow(api.PyImport_GetModuleDict()).item(module); }

Object Object::string(const char* text) { return own(api.PyUnicode_FromString(text)); }

Object Object::tuple(std::initializer_list<Object> items) {
    if (!std::ranges::all_of(items, &Object::operator bool)) return {};
    Object result = own(api.PyTuple_New(std::ssize(items)));
    if (!result) return {};
    ssize_t position = 0;
    for (const Object& item : items) {
        api.Py_IncRef(item.pointer_);
        api.PyTuple_SetItem(result.pointer_, position++, item.pointer_);
    }
    return result;
}

Object Object::function(const char* name, Body body) {
    constexpr int kArgumentsAndKeywords = 3;
    const auto entry = [](void* self, void* arguments, void* keywords) noexcept {
        static_cast<Method*>(api.PyLong_AsVoidPtr(self))->body(borrow(arguments), borrow(keywords));
        return api.Py_BuildValue("");
    };
    auto* method = new Method{name, entry, kArgumentsAndKeywords, nullptr, body};  // Python never frees it.
    const Object self = own(api.PyLong_FromVoidPtr(method));
    return self ? own(api.PyCFunction_NewEx(method, self.pointer_, nullptr)) : Object();
}

Object Object::attribute(const char* name) const {
    return *this ? own(api.PyObject_GetAttrString(pointer_, name)) : Object();
}

void Object::set_attribute(const char* name, const Object& value) const {
    if (*this && value && api.PyObject_SetAttrString(pointer_, name, value.pointer_) != 0) api.PyErr_Clear();
}

Object Object::item(const char* key) const {
    return *this ? own(api.PyMapping_GetItemString(pointer_, key)) : Object();
}

Object Object::call(std::initializer_list<Object> arguments) const {
    const Object packed = tuple(arguments);
    return *this && packed ? own(api.PyObject_CallObject(pointer_, packed.pointer_)) : Object();
}

std::vector<Object> Object::elements() const {
    std::vector<Object> elements;
    const Object iterator = *this ? own(api.PyObject_GetIter(pointer_)) : Object();
    if (!iterator) return elements;
    while (Object element = own(api.PyIter_Next(iterator.pointer_))) elements.push_back(std::move(element));
    return elements;
}

std::string Object::text() const {
    const char* text = *this ? api.PyUnicode_AsUTF8AndSize(pointer_, nullptr) : "";
    if (text == nullptr) api.PyErr_Clear();
    return text != nullptr ? text : "";
}

uint64_t Object::integer() const {
    const void* value = *this ? api.PyLong_AsVoidPtr(pointer_) : nullptr;
    if (*this && value == nullptr) api.PyErr_Clear();
    return reinterpret_cast<uintptr_t>(value);
}

}  // namespace graphlens::profiler::python
