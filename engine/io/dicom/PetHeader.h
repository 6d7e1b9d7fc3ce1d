#pragma once

#include <optional>
#include <string>

// What one PET file says about the meaning of its values. It is taken as it stands: PetCalibration judges it.
namespace limn::io::dicom {

class File;
class Frame;

/// A date and a time, or a time alone.
struct Moment {
    static constexpr double secondsADay = 86400;

    std::optional<double> day{};  ///< Since 1970.
    double seconds = 0;           ///< Since midnight.

    /// Where either has no date, they are taken to be less than half a day apart.
    [[nodiscard]] double secondsAfter(const Moment& other) const;
    bool operator==(const Moment&) const = default;
};

struct PetHeader {
    /// What the files of a series must agree on.
    struct Series {
        std::string units{};  ///< In the terms of the attribute Units, such as BQML, if it has one for them.
        std::string suvType{}, decayCorrection{}, sex{};
        bool lacksAttenuationCorrection = false, lacksDecayCorrection = false, claimsDecayCorrection = false;
        std::optional<double> weight{}, heightM{}, dose{}, halfLifeSeconds{};
        std::optional<Moment> injectionDateTime{}, injectionTime{};
        bool operator==(const Series&) const = default;
    } series{};

    bool byGe = false, doseIsInMbq = false;
    std::optional<Moment> seriesStart{}, acquisition{};
    std::optional<Moment> vendorsStart{}, correctedTo{};  ///< The second is that of an enhanced file.
    double frameSeconds = 0, frameReferenceSeconds = 0;
    double philipsSuvFactor = 0, philipsActivityFactor = 0;
};

/// `frame` is any of its frames.
[[nodiscard]] PetHeader petHeaderOf(File& file, const Frame& frame);

}  // namespace limn::io::dicom
