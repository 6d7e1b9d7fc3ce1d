#include "engine/learn/runtime/data/Pieces.h"

namespace limn::learn {

std::vector<Size3> takePiece(std::vector<std::uint8_t>& values, Size3 size, Size3 start) {
    const std::uint8_t value = values[size.offset(start.x, start.y, start.z)];
    std::vector<Size3> piece, pending;
    if (value != 0) pending.push_back(start);
    // A whole run at a time, so that the neighbouring rows are looked at once for each run.
    while (!pending.empty()) {
        const Size3 seed = pending.back();
        pending.pop_back();
        std::uint8_t* row = values.data() + size.offset(0, seed.y, seed.z);
        if (row[seed.x] != value) continue;
        int begin = seed.x;
        while (begin > 0 && row[begin - 1] == value) --begin;
        int end = begin;
        for (; end < size.x && row[end] == value; ++end) {
            row[end] = 0;
            piece.push_back({end, seed.y, seed.z});
        }
        for (int z = std::max(seed.z - 1, 0); z <= std::min(seed.z + 1, size.z - 1); ++z)
            for (int y = std::max(seed.y - 1, 0); y <= std::min(seed.y + 1, size.y - 1); ++y) {
                const std::uint8_t* beside = values.data() + size.offset(0, y, z);
                const int first = std::max(begin - 1, 0);
                for (int x = first; x <= std::min(end, size.x - 1); ++x)
                    if (beside[x] == value && (x == first || beside[x - 1] != value)) pending.push_back({x, y, z});
            }
    }
    return piece;
}

}  // namespace limn::learn
