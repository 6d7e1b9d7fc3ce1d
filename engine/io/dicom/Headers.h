#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/io/dicom/PetHeader.h"
#include "engine/io/dicom/Stack.h"

// What sorting and decoding need from each file.
namespace limn::io::dicom {

struct Instance {
    std::filesystem::path file;
    std::string sopClass{}, sopInstance{}, seriesUid{}, studyUid{};
    std::string patient{};  ///< Name and ID. Never for a message.
    std::string modality{}, description{}, date{};
    int seriesNumber = 0, number = 0, frames = 1;
    bool concatenated = false, lossy = false, hasSpacing = true, hasOrientation = true;
    std::string setAside{};  ///< Why it can be in no volume, if it cannot.
    std::vector<std::string> warnings{};
    std::optional<PetHeader> pet{};
};

/// What can tell two slices at one position apart, in the order in which it is tried.
struct Trait {
    const char* name;
    bool changesContrast;
};
inline constexpr auto traits = std::to_array<Trait>({{"type", true},
                                                     {"echo", true},
                                                     {"echo time", true},
                                                     {"b-value", true},
                                                     {"time point", false},
                                                     {"phase", false},
                                                     {"stack", false},
                                                     {"acquisition", false},
                                                     {"trigger time", false}});

/// One frame of one file.
struct Slice {
    std::shared_ptr<const Instance> instance;
    int frame = 0;
    Plane plane{};
    Vector position{};
    double slope = 1, intercept = 0;
    bool mapped = false;  ///< By its real-world value mapping, in place of the rescale.
    std::optional<std::array<float, 2>> window{};
    std::array<std::string, traits.size()> traitValues{};
    std::string time{};
    double petFactor = 1;  ///< After either of those. It takes the whole series to work out.
};

struct Header {
    std::vector<Slice> slices{};  ///< One stands for all of a file that is set aside. None if it is no series at all.
    std::string fault{};          ///< Why there are none.
    bool damaged = false, isIndex = false;
};

/// Never throws Error.
[[nodiscard]] Header readHeader(const std::filesystem::path& path);

}  // namespace limn::io::dicom
