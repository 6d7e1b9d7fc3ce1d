#pragma once

#include <string>
#include <vector>

#include "engine/core/volume/Image.h"
#include "engine/io/dicom/Headers.h"

namespace limn::io::dicom {

/// Slices that make one volume, or that are set aside for one reason.
struct Group {
    std::vector<Slice> slices;  ///< Those of a volume rise along the normal.
    int family = 0;             ///< The echoes, phases and time points of one stack share it.
    std::string part{};
    Stack stack{};
    std::string setAside{};
    std::string units{};  ///< These two as in Image.
    Injection injection{};

    [[nodiscard]] const Instance& instance() const { return *slices.front().instance; }
};

/// What the files of one series have in common.
using SeriesKey = std::array<std::string, 6>;
[[nodiscard]] SeriesKey seriesKeyOf(const Instance& instance);

/// By patient, study and series. The files' names do not matter.
[[nodiscard]] std::vector<Group> sortIntoGroups(std::vector<Slice> slices);

}  // namespace limn::io::dicom
