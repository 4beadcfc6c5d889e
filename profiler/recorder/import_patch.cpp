#include "profiler/recorder/import_patch.hpp"

#include <elf.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <span>

#include "profiler/recorder/hash.hpp"

namespace graphlens::profiler {
namespace {

#ifdef __x86_64__
constexpr std::array<uint32_t, 2> kImportTypes = {R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT};
#else
constexpr std::array<uint32_t, 2> kImportTypes = {R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT};
#endif

struct Request {
    std::string_view binary_name_part;
    std::string_view symbol;
    void* replacement;
    void* original;
    int slots = 0;
};

const Elf64_Phdr* find_segment(const dl_phdr_info& binary, uint32_t type, uintptr_t holding = 0) {
    for (const Elf64_Phdr& segment : std::span(binary.dlpi_phdr, binary.dlpi_phnum)) {
        const bool holds = holding == 0 || holding - binary.dlpi_addr - segment.p_vaddr < segment.p_memsz;
        if (segment.p_type == type && holds) return &segment;
    }
    return nullptr;
}

bool overwrite(const dl_phdr_info& binary, uintptr_t slot, const Request& request) {
    const std::atomic_ref<void*> target(*reinterpret_cast<void**>(slot));
    void* const bound = target.load();
    if (bound == request.replacement) return true;
    const bool unbound = find_segment(binary, PT_LOAD, word_of(bound)) != nullptr;
    if (bound != request.original && !unbound) return false;
    const Elf64_Phdr* loaded = find_segment(binary, PT_LOAD, slot);
    if (loaded == nullptr || (loaded->p_flags & PF_W) == 0) return false;
    const auto page_bytes = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
    const uintptr_t page = slot / page_bytes * page_bytes;
    // The loader protects only the pages that this segment fills to their end.
    const bool is_protected = find_segment(binary, PT_GNU_RELRO, page + page_bytes - 1) != nullptr;
    if (is_protected && mprotect(reinterpret_cast<void*>(page), page_bytes, PROT_READ | PROT_WRITE) != 0)
        return false;
    target.store(request.replacement);
    if (is_protected) mprotect(reinterpret_cast<void*>(page), page_bytes, PROT_READ);
    return true;
}

int patch_binary(dl_phdr_info* binary, size_t /*size*/, void* state) {
    auto& request = *static_cast<Request*>(state);
    const Elf64_Phdr* dynamic = find_segment(*binary, PT_DYNAMIC);
    if (dynamic == nullptr || find_segment(*binary, PT_LOAD, word_of(request.replacement)) != nullptr ||
        std::string_view(binary->dlpi_name).find(request.binary_name_part) == std::string_view::npos) {
        return 0;
    }
    // A binary that another thread is still loading is not known here yet, and must not have pages protected.
    dl_find_object loaded{};
    if (_dl_find_object(reinterpret_cast<void*>(binary->dlpi_addr + dynamic->p_vaddr), &loaded) != 0)
        return 0;
    std::array<uint64_t, DT_NUM> tags{};
    for (const auto* entry = reinterpret_cast<const Elf64_Dyn*>(binary->dlpi_addr + dynamic->p_vaddr);
         entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag > 0 && entry->d_tag < DT_NUM) tags[entry->d_tag] = entry->d_un.d_val;
    }
    // The loader has made these absolute, except in a read-only dynamic section.
    const auto address = [&](int tag) {
        return tags[tag] + (tags[tag] < binary->dlpi_addr ? binary->dlpi_addr : 0);
    };
    const auto* symbols = reinterpret_cast<const Elf64_Sym*>(address(DT_SYMTAB));
    const auto* names = reinterpret_cast<const char*>(address(DT_STRTAB));
    for (const auto& [table, bytes] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, std::pair{DT_RELA, DT_RELASZ}}) {
        for (const Elf64_Rela& relocation : std::span(reinterpret_cast<const Elf64_Rela*>(address(table)),
                                                      tags[bytes] / sizeof(Elf64_Rela))) {
            if (std::ranges::count(kImportTypes, ELF64_R_TYPE(relocation.r_info)) == 0) continue;
            const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
            if (symbol.st_shndx != SHN_UNDEF || names + symbol.st_name != request.symbol) continue;
            if (overwrite(*binary, binary->dlpi_addr + relocation.r_offset, request)) ++request.slots;
        }
    }
    return 0;
}

}  // namespace

bool redirect_slot(void** slot, void* replacement) {
    struct Patch {
        uintptr_t slot;
        Request request;
    } patch{word_of(slot), {.replacement = replacement, .original = *slot}};
    const auto patch_holder = [](dl_phdr_info* binary, size_t /*size*/, void* state) {
        const auto& [address, request] = *static_cast<Patch*>(state);
        return static_cast<int>(find_segment(*binary, PT_LOAD, address) != nullptr &&
                                overwrite(*binary, address, request));
    };
    return dl_iterate_phdr(patch_holder, &patch) != 0;
}

int redirect_imports(std::string_view binary_name_part, std::string_view symbol, void* replacement,
                     void* original) {
    Request request{binary_name_part, symbol, replacement, original};
    dl_iterate_phdr(patch_binary, &request);  // It runs one thread at a time.
    return request.slots;
}

}  // namespace graphlens::profiler
