#include "viewer/widgets/histogram.hpp"

#include <algorithm>

#include "viewer/widgets/marks.hpp"
#include "viewer/widgets/text.hpp"
#include "viewer/widgets/theme.hpp"

namespace graphlens::viewer {

QImage histogram(std::vector<core::Time> durations, int width) {
    constexpr int kBins = 32;
    constexpr int kHeight = 46;
    const core::Times times = core::summarize(durations);
    const auto [least, most] = std::ranges::minmax(durations);
    const core::Time end = std::max(std::min(most, times.p99 + (times.p99 - least) / 4), least + 1);
    const auto part = [&, start = least](core::Time time) { return core::ratio(time - start, end - start); };
    std::array<int, kBins> counts{};
    for (const core::Time time : durations)
        ++counts.at(static_cast<size_t>(std::min(part(time) * kBins, kBins - 1.0)));
    const QString first = duration_text(least);
    const QString last = duration_text(end) + (most > end ? " or more" : "");
    return picture({width, kHeight + 16}, [&](QPainter& painter) {
        const double tallest = std::ranges::max(counts);
        for (int bin = 0; bin < kBins; ++bin) {
            const int height =
                counts.at(bin) == 0 ? 0 : std::max(2, qRound(counts.at(bin) / tallest * kHeight));
            painter.fillRect(bin * width / kBins, kHeight - height, width / kBins - 1, height,
                             theme().tint(theme().graph, 0.7));
        }
        painter.fillRect(0, kHeight, width, 1, theme().line);
        painter.fillRect(qRound(part(times.median) * (width - 1)), 0, 1, kHeight + 3, theme().text);
        painter.setFont(sized_font(11));
        painter.setPen(theme().faint);
        const QRect labels(0, kHeight + 2, width, 14);
        painter.drawText(labels, Qt::AlignLeft, first);
        painter.drawText(labels, Qt::AlignRight, last);
    });
}

}  // namespace graphlens::viewer
