#include "runtime/build_id.hpp"

#include <cstring>
#include <link.h>
#include <span>

/// The linker puts this at the ELF header of the library or program that it is making.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

namespace heddle::runtime {
namespace {

std::string_view find_in_notes(std::string_view notes, size_t alignment) {
    const auto padded = [&](size_t size) { return (size + alignment - 1) / alignment * alignment; };
    while (notes.size() >= sizeof(ElfW(Nhdr))) {
        ElfW(Nhdr) note;
        std::memcpy(&note, notes.data(), sizeof note);
        const size_t value_at = padded(sizeof note + note.n_namesz);
        const size_t next = padded(value_at + note.n_descsz);
        if (next > notes.size()) break;
        if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with("GNU")) {
            return notes.substr(value_at, note.n_descsz);
        }
        notes.remove_prefix(next);
    }
    return {};
}

} // namespace

std::string_view build_id() {
    const auto header = reinterpret_cast<uintptr_t>(&__ehdr_start);
    // NOLINTBEGIN(performance-no-int-to-ptr): the headers give addresses as numbers.
    const std::span segments(reinterpret_cast<const ElfW(Phdr)*>(header + __ehdr_start.e_phoff),
                             __ehdr_start.e_phnum);
    uintptr_t base = header;
    for (const auto& segment : segments) {
        if (segment.p_type == PT_LOAD && segment.p_offset == 0) base = header - segment.p_vaddr;
    }
    for (const auto& segment : segments) {
        if (segment.p_type != PT_NOTE) continue;
        const std::string_view notes(reinterpret_cast<const char*>(base + segment.p_vaddr),
                                     segment.p_memsz);
        const std::string_view id = find_in_notes(notes, segment.p_align == 8 ? 8 : 4);
        if (!id.empty()) return id;
    }
    // NOLINTEND(performance-no-int-to-ptr)
    return {};
}

} // namespace heddle::runtime
