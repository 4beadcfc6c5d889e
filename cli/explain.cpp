#include "cli/explain.hpp"

#include <algorithm>
#include <array>

#include "core/checks/finding.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace graphlens::cli {
namespace {

struct Page {
    std::string_view id;
    std::string_view text;
};

constexpr std::array kPages = {
#include <finding_pages.inc>
};

std::string_view page_of(std::string_view id) {
    const auto* page = std::ranges::find(kPages, id, &Page::id);
    if (page == kPages.end())
        throw InputError("there is no finding '{}': `graphlens explain` lists them", printable(id));
    return page->text;
}

/// The paragraph after the title.
std::string summary_of(std::string_view page) {
    page.remove_prefix(page.find("\n\n") + 2);
    std::string summary(page.substr(0, page.find("\n\n")));
    std::ranges::replace(summary, '\n', ' ');
    return summary;
}

}  // namespace

std::string explanation(std::string_view id) {
    if (!id.empty()) return std::string(page_of(id));
    std::string list;
    for (const std::string_view known : core::finding_ids())
        list += fmt::format("{:20}{}\n", known, summary_of(page_of(known)));
    return list;
}

}  // namespace graphlens::cli
