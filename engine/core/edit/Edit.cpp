#include "engine/core/edit/Edit.h"

#include <algorithm>
#include <utility>

namespace limn {

Edit reversed(Edit edit) {
    for (Run& run : edit.runs) {
        std::swap(run.before, run.after);
        std::swap(run.byHandBefore, run.byHandAfter);
    }
    std::swap(edit.promptsAdded, edit.promptsRemoved);
    return edit;
}

std::vector<Run> combined(std::vector<Run> first, std::vector<Run> second) {
    const auto takeUpTo = [](std::vector<Run>::iterator& run, std::uint64_t length) {
        Run part = *run;
        part.length = static_cast<std::uint32_t>(std::min<std::uint64_t>(run->length, length));
        run->offset += part.length;
        run->length -= part.length;
        if (run->length == 0) ++run;
        return part;
    };
    std::vector<Run> runs;
    auto early = first.begin(), late = second.begin();
    while (early != first.end() && late != second.end()) {
        if (early->offset < late->offset) {
            runs.push_back(takeUpTo(early, late->offset - early->offset));
        } else if (late->offset < early->offset) {
            runs.push_back(takeUpTo(late, early->offset - late->offset));
        } else {
            const Run from = takeUpTo(early, late->length), to = takeUpTo(late, from.length);
            if (from.before != to.after || from.byHandBefore != to.byHandAfter)
                runs.push_back({from.offset, from.length, from.before, to.after, from.byHandBefore, to.byHandAfter});
        }
    }
    runs.insert(runs.end(), early, first.end());
    runs.insert(runs.end(), late, second.end());
    return runs;
}

Span spanOf(const Run& run, const Grid& grid) {
    const auto begin = static_cast<int>(run.offset % grid.size[0]);
    return {static_cast<int>(run.offset / grid.size[0]), begin, begin + static_cast<int>(run.length)};
}

Spans spansOf(const std::vector<Run>& runs, const Grid& grid) {
    Spans spans;
    spans.reserve(runs.size());
    for (const Run& run : runs) append(spans, spanOf(run, grid));
    return spans;
}

std::size_t changedVoxels(const std::vector<Run>& runs) {
    std::size_t count = 0;
    for (const Run& run : runs) count += run.before != run.after ? run.length : 0;
    return count;
}

}  // namespace limn
