#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/geometry/Reformat.h"
#include "engine/core/geometry/Ruler.h"
#include "engine/core/pet/FusedImage.h"
#include "engine/core/pet/Suv.h"

// What a case keeps besides its labels. None of it is part of the undo history.
namespace limn {

/// A view for the report. It is drawn anew each time, so it shows the labels as they are then.
struct KeyImage {
    std::string caption{};
    int plane = 2;  ///< The upright axis that it cuts across.
    VoxelIndex through{};
    Reformat reformat{};
    double fieldMm = 0;  ///< Its width, around that voxel. 0 shows the whole slice.
    int channel = 0;
    std::optional<std::array<double, 2>> window{}, fusedWindow{};  ///< From black to white. By default the image's own.
    bool showsFused = true;
    bool operator==(const KeyImage&) const = default;
};

struct Markups {
    static constexpr std::size_t most = 500;  ///< Of each kind.

    std::vector<Ruler> rulers{};
    std::vector<KeyImage> keyImages{};
    bool operator==(const Markups&) const = default;
};

struct StoredAlignment {
    Alignment kind = Alignment::ByHand;
    std::string registration{};  ///< As RegistrationJson.h writes it.
    bool operator==(const StoredAlignment&) const = default;
};

struct CaseNotes {
    Markups markups{};
    std::filesystem::path fusedFile{};
    std::optional<SuvEntry> suv{}, fusedSuv{};
    std::string fusedSuvOf{};  ///< The content of the image that `fusedSuv` was entered for.
    std::map<std::string, StoredAlignment>
        alignments{};  ///< By the content of the other image, whatever its file is called.
    bool operator==(const CaseNotes&) const = default;
};

}  // namespace limn
