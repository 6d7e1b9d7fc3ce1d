#include "engine/io/dicom/PetCalibration.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <numbers>

#include "engine/core/pet/Suv.h"

namespace limn::io::dicom {
namespace {

/// The kilograms that an SUV of another type was worked out with.
std::optional<double> massOfSuvType(const PetHeader::Series& series, double kg) {
    if (!series.heightM || *series.heightM > 250) return std::nullopt;
    const double cm = *series.heightM > 3 ? *series.heightM : 100 * *series.heightM, ratio = kg / cm,
                 bmi = 1e4 * ratio / cm;
    const std::string& type = series.suvType;
    if (kg > 450 || bmi < 8 || bmi > 100) return std::nullopt;
    if (series.units == "CM2ML" || type == "BSA") return 10 * 0.007184 * std::pow(kg, 0.425) * std::pow(cm, 0.725);
    if (series.sex != "M" && series.sex != "F") return std::nullopt;
    const bool male = series.sex == "M";
    if (type == "LBM" || type == "LBMJAMES128")
        return male ? 1.1 * kg - (type == "LBM" ? 120 : 128) * ratio * ratio : 1.07 * kg - 148 * ratio * ratio;
    if (type == "LBMJANMA") return 9270 * kg / (male ? 6680 + 216 * bmi : 8780 + 244 * bmi);
    if (type == "IBW") return male ? 48 + 1.06 * (cm - 152) : 45.5 + 0.91 * (cm - 152);
    return std::nullopt;
}

class Calibrator {
public:
    explicit Calibrator(const std::vector<const PetHeader*>& files)
        : files_(files),
          first_(*files.front()),
          series_(first_.series),
          result_{.factors = std::vector(files.size(), 1.0)} {}

    PetCalibration run() && {
        static const std::map<std::string, std::string> names{
            {"BQML", activityUnits}, {"CNTS", "counts"}, {"CPS", "counts/s"}, {"GML", suvUnits}, {"CM2ML", "SUVbsa"}};
        result_.units = names.contains(series_.units) ? names.at(series_.units) : series_.units;
        if (!everyFile([&](const PetHeader& file) {
                return file.series.units == series_.units && file.series.suvType == series_.suvType;
            }))
            result_.units.clear();
        if (result_.units == suvUnits && !series_.suvType.empty() && series_.suvType != "BW")
            result_.units = "SUV " + series_.suvType;

        const std::string obstacle = result_.units == suvUnits && !series_.lacksAttenuationCorrection ? "" : convert();
        if (!obstacle.empty())
            warn(std::format("Its values are in {}, and are not body-weight SUV: {}.",
                             result_.units.empty() ? "unknown units" : result_.units, obstacle));
        return std::move(result_);
    }

private:
    /// Returns why it could not.
    std::string convert() {
        if (result_.units.empty()) return "its files name no units, or not the same ones";
        if (series_.lacksAttenuationCorrection) {
            result_.units += " without attenuation correction";
            return "an SUV needs that correction";
        }
        if (series_.units == "CNTS" && takeFactors(&PetHeader::philipsSuvFactor, suvUnits)) return {};
        if (series_.units == "CNTS") takeFactors(&PetHeader::philipsActivityFactor, activityUnits);
        if (!everyFile([&](const PetHeader& file) { return file.series == series_; }))
            return "its files disagree about the patient or the injection";
        if (series_.units == "GML" || series_.units == "CM2ML") return fromOtherSuv();
        return result_.units == activityUnits ? fromActivity() : "it has no factor that turns them into activity";
    }

    std::string fromOtherSuv() {
        const std::optional<double> kg = weightKg(), mass = kg ? massOfSuvType(series_, *kg) : std::nullopt;
        if (!(mass > 0.0)) return "it lacks a credible weight, height or sex of the patient";
        scaleToSuv(*kg / *mass);
        return {};
    }

    std::string fromActivity() {
        Injection& injection = result_.injection;
        injection = {weightKg(), series_.dose, series_.halfLifeSeconds};
        std::string obstacle = findDelay();
        if (series_.dose && *series_.dose < 1e4) {
            injection.doseBq = *series_.dose * 1e6;
            // The same dose in mCi would be 37 times as much.
            if (!first_.doseIsInMbq && !(*series_.dose >= 0.5 * injection.weightKg.value_or(70))) {
                injection.doseBq.reset();
                return std::format("its dose of {:g} is not in Bq, and may be in MBq or mCi", *series_.dose);
            }
            if (!first_.doseIsInMbq) warn(std::format("Its dose of {:g} was taken to be in MBq.", *series_.dose));
        }
        if (obstacle.empty()) obstacle = obstacleToSuv(injection);
        if (obstacle.empty()) scaleToSuv(suvFactorOf(injection));
        return obstacle;
    }

    std::optional<double> weightKg() {
        if (!(series_.weight >= 1000)) return series_.weight;
        warn(std::format("Its patient's weight of {:g} was taken to be in grams.", *series_.weight));
        return *series_.weight / 1000;
    }

    std::string findDelay() {
        const std::string& kind = series_.decayCorrection;
        if (kind != "NONE" && (series_.lacksDecayCorrection || (kind != "START" && kind != "ADMIN")))
            return "it does not say whether, or to which time, they are corrected for decay";
        if (kind == "NONE" && series_.claimsDecayCorrection)
            return "it says both that they are corrected for decay and that they are not";
        if (const PetHeader* earliest = firstAcquired();
            kind != "ADMIN" && earliest != nullptr && !everyFile([&](const PetHeader& file) {
                return file.acquisition->secondsAfter(*earliest->acquisition) < Moment::secondsADay / 2;
            }))
            return "its slices' times lie more than half a day apart";
        if (kind == "ADMIN") {
            result_.injection.secondsBeforeScan = 0;
            return {};
        }
        const std::optional<Moment> start = kind == "START" ? timeOfCorrection() : correctForDecay();
        if (!start && kind == "NONE") result_.units += " without decay correction";
        if (!start)
            return kind == "NONE" ? "it lacks the half-life or the times of its slices"
                                  : "it lacks the time of the scan";
        if (first_.vendorsStart && std::abs(first_.vendorsStart->secondsAfter(*start)) > 60)
            warn("Its vendor's own time of the scan differs from the series' time, which was taken.");
        return findDelayBefore(*start);
    }

    std::string findDelayBefore(const Moment& start) {
        const std::optional<Moment>&dated = series_.injectionDateTime, &timed = series_.injectionTime;
        if (!dated && !timed) return "it lacks the time of the injection";
        if ((timed ? timed : dated)->seconds == 0) return "its time of injection is 00:00:00, which stands for none";
        const double longest = 10 * series_.halfLifeSeconds.value_or(7000);
        std::optional<double>& delay = result_.injection.secondsBeforeScan;
        constexpr double earliest = -60;  // A dynamic scan starts just before the injection.
        if (dated && start.day) {
            if (const double seconds = start.secondsAfter(*dated); seconds >= earliest && seconds <= longest)
                delay = seconds;
            if (delay && timed && std::abs(timed->secondsAfter(*dated)) > 60) {
                delay.reset();
                return "it gives two different times of injection";
            }
            if (delay) return {};
        }
        if (longest > Moment::secondsADay)
            return "it lacks a date of injection that suits the scan's, and its nuclide lasts for days";
        const double within = start.seconds - (timed ? timed : dated)->seconds;
        const double seconds = within - Moment::secondsADay * std::floor((within - earliest) / Moment::secondsADay);
        if (seconds > std::min(longest, Moment::secondsADay / 2))
            return "its injection comes after the scan, or far too long before it";
        if (dated && start.day)
            warn("Its date of injection does not suit the scan's, so only the times of day were used.");
        delay = seconds;
        return {};
    }

    /// The file that was acquired first. Null if one does not say.
    [[nodiscard]] const PetHeader* firstAcquired() const {
        if (!everyFile([](const PetHeader& file) { return file.acquisition.has_value(); })) return nullptr;
        return std::ranges::min(
            files_, {}, [&](const PetHeader* file) { return file->acquisition->secondsAfter(*first_.acquisition); });
    }

    /// When, in its frame, the activity is that of the frame's mean.
    [[nodiscard]] double secondsToMeanOf(const PetHeader& file) const {
        const double rate = std::numbers::ln2 / series_.halfLifeSeconds.value_or(7000),
                     decay = rate * file.frameSeconds;
        return decay > 0 ? std::log(decay / -std::expm1(-decay)) / rate : 0;
    }

    // A series that was reconstructed later may bear that later time.
    [[nodiscard]] std::optional<Moment> timeOfCorrection() const {
        if (first_.correctedTo) return first_.correctedTo;
        const PetHeader* earliest = firstAcquired();
        if (first_.seriesStart && (earliest == nullptr || first_.seriesStart->secondsAfter(*earliest->acquisition) < 1))
            return first_.seriesStart;
        if (first_.vendorsStart || earliest == nullptr) return first_.vendorsStart;
        Moment start = *earliest->acquisition;
        if (earliest->frameReferenceSeconds > 0)
            start.seconds += (earliest->byGe ? 0 : secondsToMeanOf(*earliest)) - earliest->frameReferenceSeconds;
        return start;
    }

    /// Brings every slice to the start of the first, and returns that.
    std::optional<Moment> correctForDecay() {
        const PetHeader* earliest = firstAcquired();
        if (earliest == nullptr || !series_.halfLifeSeconds) return std::nullopt;
        const auto halfLivesTo = [&](const PetHeader& file) {
            return (file.acquisition->secondsAfter(*earliest->acquisition) + secondsToMeanOf(file)) /
                   *series_.halfLifeSeconds;
        };
        if (!everyFile([&](const PetHeader& file) { return file.frameSeconds > 0 && halfLivesTo(file) < 10; }))
            return std::nullopt;
        for (std::size_t n = 0; n < files_.size(); ++n) result_.factors[n] *= std::exp2(halfLivesTo(*files_[n]));
        warn("It was not corrected for decay, so each slice was corrected to the start of the scan.");
        return earliest->acquisition;
    }

    bool takeFactors(double PetHeader::* factor, const char* units) {
        if (!everyFile([&](const PetHeader& file) { return file.*factor > 0; })) return false;
        for (std::size_t n = 0; n < files_.size(); ++n) result_.factors[n] = files_[n]->*factor;
        result_.units = units;
        return true;
    }

    void scaleToSuv(double factor) {
        for (double& own : result_.factors) own *= factor;
        result_.units = suvUnits;
    }

    template <class Holds>
    [[nodiscard]] bool everyFile(const Holds& holds) const {
        return std::ranges::all_of(files_, [&](const PetHeader* file) { return holds(*file); });
    }
    void warn(std::string sentence) { result_.warnings.push_back(std::move(sentence)); }

    const std::vector<const PetHeader*>& files_;
    const PetHeader& first_;
    const PetHeader::Series& series_;
    PetCalibration result_;
};

}  // namespace

PetCalibration calibrationOf(const std::vector<const PetHeader*>& files) { return Calibrator(files).run(); }

}  // namespace limn::io::dicom
