#include "engine/core/pet/Suv.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

#include "engine/core/Error.h"

namespace limn {
namespace {

void scale(Image& image, double factor) {
    const auto scaled = [factor](float value) { return static_cast<float>(value * factor); };
    for (float& value : image.voxels) value = scaled(value);
    image.min = scaled(image.min);
    image.max = scaled(image.max);
    image.storedWindow.reset();
}

}  // namespace

std::string obstacleToSuv(const Injection& injection) {
    const auto& [kg, bq, halfLife, delay] = injection;
    std::string missing;
    const auto need = [&missing](bool isThere, const char* what) {
        if (!isThere) missing += std::format("{}{}", missing.empty() ? "" : ", ", what);
    };
    need(kg > 0.0, "the patient's weight");
    need(bq > 0.0, "the injected dose");
    need(delay.has_value(), "the time from the injection to the scan");
    need(halfLife > 0.0 || delay == 0.0, "the half-life");
    if (!missing.empty()) return "it lacks " + missing;

    // Wide enough for total-body scanners, therapy and mice, but not for a figure in the wrong unit.
    const double mbqPerKg = *bq / 1e6 / *kg;
    if (*kg > 450) return std::format("a weight of {:g} kg cannot be right", *kg);
    if (mbqPerKg < 0.02 || mbqPerKg > (*kg < 1 ? 5000 : 100))
        return std::format("a dose of {:g} MBq does not suit a weight of {:g} kg", *bq / 1e6, *kg);
    // Those of Rb-82, O-15, K-38, Cu-62, N-13, C-11 and Cu-60. A longer one that is given in minutes is none of them.
    static constexpr std::array halfLives{75.5, 122.2, 458.0, 580.0, 598.0, 1222.0, 1422.0};
    const auto isNear = [&](double known) { return std::abs(*halfLife / known - 1) < 0.03; };
    if (*delay != 0 && *halfLife < 3000 && std::ranges::none_of(halfLives, isNear))
        return std::format("a half-life of {:g} s is no PET nuclide's", *halfLife);
    if (*delay != 0 && !(*delay >= -600 && *delay <= 10 * *halfLife))
        return std::format("a scan {:.0f} min after the injection does not suit a half-life of {:g} min", *delay / 60,
                           *halfLife / 60);
    return {};
}

double suvFactorOf(const Injection& injection) {
    const auto& [kg, bq, halfLife, delay] = injection;
    return 1000 * *kg / (*bq * (*delay == 0 ? 1 : std::exp2(-*delay / *halfLife)));
}

Image inSuv(Image image, const SuvEntry& entry) {
    const bool fromActivity = image.units == suvUnits && obstacleToSuv(image.injection).empty();
    if (image.looksLikeCt() || (!image.modality.empty() && image.modality != "PT"))
        throw Error("This image is no PET.");
    if (!image.units.empty() && (entry.isSuvAlready || (image.units != activityUnits && !fromActivity)))
        throw Error(std::format("Its file gives its values in {}, so that cannot be entered.", image.units));
    if (!entry.isSuvAlready) {
        if (image.injection.secondsBeforeScan == 0.0 && entry.injection.secondsBeforeScan.value_or(0) != 0)
            throw Error(
                "Its values are corrected for decay to the injection already, so no time to the scan is needed.");
        const double before = fromActivity ? suvFactorOf(image.injection) : 1;
        for (const auto figure :
             {&Injection::weightKg, &Injection::doseBq, &Injection::halfLifeSeconds, &Injection::secondsBeforeScan})
            if (entry.injection.*figure) image.injection.*figure = entry.injection.*figure;
        if (const std::string obstacle = obstacleToSuv(image.injection); !obstacle.empty())
            throw Error("That gives no SUV: " + obstacle + ".");
        scale(image, suvFactorOf(image.injection) / before);
    }
    image.modality = "PT";
    image.units = suvUnits;
    std::erase_if(image.warnings, [](const std::string& warning) { return warning.find("SUV") != std::string::npos; });
    return image;
}

}  // namespace limn
