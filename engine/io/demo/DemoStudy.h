#pragma once

#include <filesystem>
#include <string>

#include "engine/core/Progress.h"
#include "engine/core/volume/Image.h"
#include "engine/core/volume/Label.h"
#include "engine/core/volume/LabelMap.h"

// A study of generated abdominal CT phantoms. Patients count from 0, and each is the same every time.
namespace limn::io {

inline constexpr int demoPatients = 12;
inline constexpr int labelledDemoPatients = 5;  ///< The first ones: four to train on and one to validate.

struct Phantom {
    Image image;
    LabelMap truth;
};

/// Liver, spleen, right kidney, left kidney, aorta and lesion, with the values 1 to 6.
[[nodiscard]] LabelScheme demoLabels();
[[nodiscard]] std::string demoCaseId(int patient);
[[nodiscard]] Phantom demoPhantom(int patient);
[[nodiscard]] inline LabelMap demoTruth(int patient) { return demoPhantom(patient).truth; }

/// Writes the phantoms that are missing, so it finishes an interrupted study and leaves a complete one alone.
/// Throws Error if the folder holds anything but a demo study. `progress` may be empty; it runs on this thread.
void makeDemoStudy(const std::filesystem::path& folder, const Progress& progress);

}  // namespace limn::io
